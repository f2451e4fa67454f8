// Loop canonicalisation: preheaders, restoring nests, and loop inversion.

#include "opt/loops/loop_shape.hpp"

#include <algorithm>

#include "opt/passes.hpp"
#include "opt/ssa/duplicator.hpp"

namespace kiln::opt {

namespace {

constexpr uint32_t largest_test = 24;  // instructions that inversion copies
constexpr uint32_t largest_peeled = 400;
constexpr float dominant_share = 0.75F;  // of a loop's iterations
constexpr float least_inverted_weight = 0.02F;
constexpr int64_t guard_likelihood = certain - certain / 1024;

/// Redirects the header's incoming edges for which `stays` is false to a new block before it, which gets phis for them.
template <class Stays>
void gather_entries(Context& context, const Loop& loop, Stays stays) {
    Function& function = context.function;
    BlockId gate = function.add_block();
    std::span<Value> phis = phis_of(function, loop.header);
    ArenaVector<BlockId>& predecessors = function.blocks[loop.header].predecessors;
    SiteId site = function.terminator(loop.header).site;
    ArenaVector<Value> inputs;
    for (Value phi : phis) {
        inputs.clear();
        for (uint32_t i = predecessors.size(); i-- != 0;) {
            if (!stays(predecessors[i])) inputs.push_back(context.arena, function.operands(phi)[i]);
        }
        Inst outer{.op = Op::phi, .type = function[phi].type, .site = site};
        function.set_operands(outer, inputs.span());
        append_to(function, gate, outer);
    }
    for (uint32_t i = predecessors.size(); i-- != 0;) {
        BlockId from = predecessors[i];
        if (stays(from)) continue;
        ArenaVector<BlockId>& exits = function.blocks[from].successors;
        *std::find(exits.begin(), exits.end(), loop.header) = gate;
        function.blocks[gate].predecessors.push_back(context.arena, from);
        remove_predecessor(function, loop.header, i);
    }
    for (size_t i = 0; i < phis.size(); ++i) append_operand(function, phis[i], function.blocks[gate].insts[i]);
    append_to(function, gate, {.op = Op::jump, .site = site});
    function.add_edge(gate, loop.header);
}

/// OSR enters a nest in the body of its inner loop, which turns the nest inside out: that body becomes the outer
/// header, and the outer loop's code looks like an inner loop. Peeling the body off for the entry makes the inner
/// loop's test the header of both cycles, which `separate_nests` then parts.
void peel_entered_body(Context& context) {
    Function& function = context.function;
    const Loops& loops = context.loops();
    for (const Loop* loop : loops.all()) {
        BlockId latch = loop->is_natural && !loop->parent ? latch_of(context, *loop) : no_block;
        if (latch == no_block || loops.of(latch) == loop || function.blocks[latch].successors.size() != 2) continue;
        const Loop* inner = loops.of(latch);
        uint32_t back = function.blocks[latch].successors[0] == loop->header ? 0 : 1;
        if (inner->parent != loop || !inner->is_natural || edge_probability(function, latch, back) < dominant_share)
            continue;
        ArenaVector<BlockId> body;
        uint32_t size = 0;
        for (BlockId block : loop->blocks) {
            if (context.dominators().dominates(inner->header, block)) continue;
            body.push_back(context.arena, block);
            size += function.blocks[block].insts.size();
        }
        if (size > largest_peeled) continue;
        for (BlockId header : {loop->header, inner->header}) {
            for (Value phi : phis_of(function, header)) function[phi].aux = 0;
        }
        Duplicator duplicator(context);
        duplicator.peel(body.span(), preheader_of(context, *loop));
        return duplicator.finish();
    }
}

/// If one back edge of a header is much hotter than the others, makes its cycle an inner loop with a header of its own.
void separate_nests(Context& context) {
    Function& function = context.function;
    const Loops& loops = context.loops();
    bool changed = false;
    for (const Loop* loop : loops.all()) {
        const ArenaVector<BlockId>& predecessors = function.blocks[loop->header].predecessors;
        if (!loop->is_natural || predecessors.size() <= 2) continue;
        float total = 0, greatest = 0;
        BlockId commonest = no_block;
        for (BlockId from : predecessors) {
            const ArenaVector<BlockId>& exits = function.blocks[from].successors;
            if (!loops.contains(*loop, from)) continue;
            auto exit = static_cast<uint32_t>(std::find(exits.begin(), exits.end(), loop->header) - exits.begin());
            float weight = function.blocks[from].weight * edge_probability(function, from, exit);
            total += weight;
            if (weight > greatest) commonest = from;
            greatest = std::max(greatest, weight);
        }
        if (greatest <= dominant_share * total || greatest == total) continue;
        gather_entries(context, *loop, [&](BlockId from) { return from == commonest; });
        changed = true;
    }
    if (changed) context.graph_changed();
}

/// Whether the header is a small exit test, which inversion can copy. A loop's body starts with a poll, so a header
/// with a poll is not a test.
bool is_test(Context& context, const Loop& loop) {
    const Function& function = context.function;
    const Block& header = function.blocks[loop.header];
    if (loop.blocks.size() == 1 || header.weight < least_inverted_weight ||
        function.terminator(loop.header).op != Op::branch) {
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
    context.keeps_preheaders = true;
    uint32_t old_count = function.blocks.size();
    // Outer loops first. The analysis takes a new block to be outside every loop, which is wrong only for enclosing
    // loops, and those are done already.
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
            gather_entries(context, loop, [&](BlockId from) { return loops.contains(loop, from); });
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

void untangle_loops(Context& context) {
    add_preheaders(context);
    context.weigh();
    peel_entered_body(context);
    context.weigh();
    separate_nests(context);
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
        // The first block of the body becomes the header, so it must not be the header of another loop too.
        BlockId next = function.blocks[header].successors[body];
        if (function.blocks[next].predecessors.size() > 1)
            split_edge(function, next, predecessor_index(function, next, header));
        for (Value phi : phis_of(function, header)) function[phi].aux = 0;
        duplicator.copy_for_edge(preheader, header);
    }
    duplicator.finish();
}

}  // namespace kiln::opt
