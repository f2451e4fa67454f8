#include <algorithm>

#include "backend/machine.hpp"
#include "ir/graph.hpp"

namespace kiln::backend {

namespace {

void add_blocks(const ir::Function& function, const ir::Loops& loops, std::span<uint32_t> indices,
                MachineFunction& machine) {
    machine.blocks.reserve(machine.arena, static_cast<uint32_t>(loops.blocks().size() * 5 / 4 + 2));
    for (ir::BlockId source : loops.blocks()) {
        uint32_t index = indices[source] = machine.blocks.size();
        auto index_of = [&](const ir::Loop* loop) {
            return loop == nullptr ? no_index : machine.blocks[indices[loop->header]].loop;
        };
        const ir::Loop* loop = loops.of(source);
        uint32_t loop_index = machine.loops.size();
        if (loops.is_header(source)) {
            Range blocks{index, index + static_cast<uint32_t>(loop->blocks.size())};
            machine.loops.push_back(machine.arena, {blocks, index_of(loop->parent), loop->is_innermost});
        } else {
            loop_index = index_of(loop);
        }
        constexpr float heaviest = 1e20F;  // so that sums stay finite in the deepest nest of loops
        float weight = std::min(heaviest, function.blocks[source].weight);
        machine.blocks.push_back(machine.arena, {.source = source, .loop = loop_index, .weight = weight});
        machine.blocks.back().allocates =
            loop != nullptr && std::ranges::any_of(function.blocks[source].insts, [&](ir::Value value) {
                return function[value].op == ir::Op::allocate || function[value].op == ir::Op::allocate_array;
            });
    }
}

void add_edges(const ir::Function& function, std::span<const uint32_t> indices, MachineFunction& machine) {
    std::span<uint32_t> scratch = machine.arena.array<uint32_t>(function.blocks.size());
    for (MachineBlock& block : machine.blocks) {
        const ir::Block& source = function.blocks[block.source];
        block.successors = machine.arena.array<Edge>(source.successors.size());
        block.predecessors = machine.arena.array<Edge*>(source.predecessors.size());
    }
    for (uint32_t index = 0; index < machine.blocks.size(); ++index) {
        MachineBlock& block = machine.blocks[index];
        for (uint32_t i = 0; i < block.successors.size(); ++i) {
            uint32_t to = indices[function.blocks[block.source].successors[i]];
            block.successors[i] = {index, to, 0, block.weight * ir::edge_probability(function, block.source, i)};
            machine.blocks[to].predecessors[scratch[to]++] = &block.successors[i];
        }
    }
    for (uint32_t index = 0; index < machine.blocks.size(); ++index) {
        machine.blocks[index].predecessors = machine.blocks[index].predecessors.first(scratch[index]);
    }
    for (MachineBlock& block : machine.blocks) {
        const ir::Block& source = function.blocks[block.source];
        if (source.predecessors.size() < 2) continue;
        for (uint32_t i = 0; i < source.predecessors.size(); ++i) scratch[source.predecessors[i]] = i;
        for (Edge* edge : block.predecessors) edge->input = scratch[machine.blocks[edge->from].source];
    }
}

}  // namespace

std::span<uint32_t> build_graph(const ir::Function& function, MachineFunction& machine) {
    ir::BlockOrder order(function);
    std::span<uint32_t> indices = machine.arena.array<uint32_t>(function.blocks.size());
    add_blocks(function, ir::Loops(function, order), indices, machine);
    add_edges(function, indices, machine);
    for (const ir::Region& region : function.regions) {
        if (region.pad != ir::no_block) machine.blocks[indices[region.pad]].is_pad = true;
    }
    return indices;
}

}  // namespace kiln::backend
