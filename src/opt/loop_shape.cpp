#include "opt/loop_shape.hpp"

#include <algorithm>

#include "opt/duplicator.hpp"
#include "opt/passes.hpp"

namespace kiln::opt {

namespace {

constexpr uint32_t largest_test = 24;  // instructions that inversion copies
constexpr float least_weight = 0.02F;  // of a loop that is worth any copying
constexpr int64_t guard_likelihood = certain - certain / 1024;

/// Moves the header's edges from outside the loop, and their phi operands, to a new block.
void gather_entries(Context& context, const Loop& loop) {
    Function& function = context.function;
    BlockId gate = function.add_block();
    std::span<Value> phis = phis_of(function, loop.header);
    ArenaVector<BlockId>& predecessors = function.blocks[loop.header].predecessors;
    SiteId site = function.terminator(loop.header).site;
    ArenaVector<Value> inputs;
    for (Value phi : phis) {
        inputs.clear();
        for (uint32_t i = predecessors.size(); i-- != 0;) {
            if (!context.loops().contains(loop, predecessors[i]))
                inputs.push_back(context.arena, function.operands(phi)[i]);
        }
        Inst outer{.op = Op::phi, .type = function[phi].type, .site = site};
        function.set_operands(outer, inputs.span());
        append_to(function, gate, outer);
    }
    for (uint32_t i = predecessors.size(); i-- != 0;) {
        BlockId from = predecessors[i];
        if (context.loops().contains(loop, from)) continue;
        ArenaVector<BlockId>& exits = function.blocks[from].successors;
        *std::find(exits.begin(), exits.end(), loop.header) = gate;
        function.blocks[gate].predecessors.push_back(context.arena, from);
        remove_predecessor(function, loop.header, i);
    }
    for (size_t i = 0; i < phis.size(); ++i) append_operand(function, phis[i], function.blocks[gate].insts[i]);
    append_to(function, gate, {.op = Op::jump, .site = site});
    function.add_edge(gate, loop.header);
}

/// A poll opens the body of a loop, so a header without one is its test.
bool is_test(Context& context, const Loop& loop) {
    const Function& function = context.function;
    const Block& header = function.blocks[loop.header];
    if (loop.blocks.size() == 1 || header.weight < least_weight || function.terminator(loop.header).op != Op::branch) {
        return false;
    }
    if (header.insts.size() - phis_of(function, loop.header).size() > largest_test) return false;
    const Loops& loops = context.loops();
    return loops.contains(loop, header.successors[0]) != loops.contains(loop, header.successors[1]) &&
           std::none_of(header.insts.begin(), header.insts.end(),
                        [&](Value value) { return function[value].op == Op::poll; });
}

}  // namespace

void add_preheaders(Context& context) {
    Function& function = context.function;
    const Loops& loops = context.loops();
    uint32_t old_count = function.blocks.size();
    // Outer loops first: a new block counts as outside every loop, and is inside only those already done.
    for (size_t k = loops.all().size(); k-- != 0;) {
        const Loop& loop = *loops.all()[k];
        if (!loop.is_natural) continue;
        const ArenaVector<BlockId>& predecessors = function.blocks[loop.header].predecessors;
        uint32_t count = 0, index = 0;
        for (uint32_t i = 0; i < predecessors.size(); ++i) {
            if (loops.contains(loop, predecessors[i])) continue;
            ++count;
            index = i;
        }
        if (count > 1)
            gather_entries(context, loop);
        else if (function.blocks[predecessors[index]].successors.size() > 1)
            split_edge(function, loop.header, index);
    }
    if (function.blocks.size() != old_count) context.graph_changed();
}

BlockId preheader_of(Context& context, const Loop& loop) {
    if (!loop.is_natural) return no_block;
    const ArenaVector<BlockId>& predecessors = context.function.blocks[loop.header].predecessors;
    return *std::find_if(predecessors.begin(), predecessors.end(),
                         [&](BlockId from) { return !context.loops().contains(loop, from); });
}

BlockId latch_of(Context& context, const Loop& loop) {
    const ArenaVector<BlockId>& predecessors = context.function.blocks[loop.header].predecessors;
    if (predecessors.size() != 2) return no_block;
    return predecessors[context.loops().contains(loop, predecessors[0]) ? 0 : 1];
}

uint32_t size_of(const Function& function, const Loop& loop) {
    uint32_t size = 0;
    for (BlockId block : loop.blocks) size += function.blocks[block].insts.size();
    return size;
}

PreheaderBuilder::PreheaderBuilder(Function& target, BlockId preheader)
    : Builder(target), preheader_(preheader), header_(target.blocks[preheader].successors[0]) {
    block = preheader;
    site = function.terminator(block).site;
    function.terminator(block) = {};
    function.blocks[block].insts.pop_back();
    function.blocks[block].successors.clear();
}

void PreheaderBuilder::require(Value condition, BlockId failure) {
    if (function.is_constant(condition) && function[condition].imm != 0) return;
    BlockId next = function.add_block();
    branch(condition, next, failure, guard_likelihood);
    block = next;
}

void PreheaderBuilder::finish() {
    append({.op = Op::jump});
    function.blocks[block].successors.push_back(function.arena, header_);
    function.blocks[header_].predecessors[predecessor_index(function, header_, preheader_)] = block;
}

void invert_loops(Context& context) {
    add_preheaders(context);
    context.weigh();
    Function& function = context.function;
    struct Inversion {
        BlockId preheader;
        BlockId header;
        uint32_t body;  // which successor
    };
    ArenaVector<Inversion> inversions;
    for (const Loop* loop : context.loops().all()) {
        if (!loop->is_natural || !is_test(context, *loop)) continue;
        uint32_t body = context.loops().contains(*loop, function.blocks[loop->header].successors[0]) ? 0 : 1;
        inversions.push_back(context.arena, {preheader_of(context, *loop), loop->header, body});
    }
    Duplicator duplicator(context);
    for (auto [preheader, header, body] : inversions) {
        // The new header must be no other loop's.
        BlockId next = function.blocks[header].successors[body];
        if (function.blocks[next].predecessors.size() > 1)
            split_edge(function, next, predecessor_index(function, next, header));
        for (Value phi : phis_of(function, header)) function[phi].aux = 0;
        duplicator.copy_for_edge(preheader, header);
    }
    duplicator.finish();
}

}  // namespace kiln::opt
