#include <algorithm>

#include "opt/passes.hpp"

namespace kiln::opt {

namespace {

constexpr int64_t predictable = certain / 8;  // a branch with a side that is rarer than this is predictable
constexpr uint32_t most_speculated = 3;       // instructions on each side
constexpr uint32_t most_selects = 3;

class Converter : Builder {
public:
    using Builder::Builder;

    bool convert(BlockId head) {
        if (function.blocks[head].insts.empty()) return false;
        const Inst branch = function.terminator(head);
        if (branch.op != Op::branch || branch.imm < predictable || branch.imm > certain - predictable) return false;
        block = head;
        Side taken = side(0), other = side(1);
        if (taken.merge != other.merge || taken.last == other.last || taken.merge == head) return false;
        uint32_t first = predecessor_index(function, taken.merge, taken.last);
        uint32_t second = predecessor_index(function, taken.merge, other.last);
        std::span<Value> phis = phis_of(function, taken.merge);
        uint32_t count = 0;
        for (Value phi : phis) {
            if (function.operands(phi)[first] == function.operands(phi)[second]) continue;
            if (!is_integer(type_of(phi)) || ++count > most_selects) return false;
        }

        Value last = function.blocks[head].insts.back();
        function.blocks[head].insts.pop_back();
        absorb(taken.last);
        absorb(other.last);
        site = branch.site;
        for (Value phi : phis) {
            Value chosen = select(branch.a(), function.operands(phi)[first], function.operands(phi)[second]);
            function.operands(phi)[first] = chosen;
        }
        function.blocks[taken.merge].predecessors[first] = head;
        remove_predecessor(function, taken.merge, second);
        function[last] = {.op = Op::jump, .site = site, .block = head};
        function.blocks[head].insts.push_back(function.arena, last);
        function.blocks[head].successors.truncate(1);
        function.blocks[head].successors[0] = taken.merge;
        return true;
    }

private:
    struct Side {
        BlockId last;  // a cheap block between the branch and the merge, or else the branch's own
        BlockId merge;
    };

    bool is_cheap(Value value) const {
        const Inst& inst = function[value];
        if (inst.op == Op::jump) return true;
        bool is_slow = has_any(inst.op, division_op) || inst.op == Op::mul_high || inst.op == Op::umul_high;
        return is_integer(inst.type) && has_any(inst.op, scalar_op) && is_movable(function, inst) && !is_slow;
    }

    Side side(uint32_t index) const {
        BlockId next = function.blocks[block].successors[index];
        const Block& arm = function.blocks[next];
        bool is_arm = arm.predecessors.size() == 1 && arm.insts.size() <= most_speculated + 1 &&
                      std::all_of(arm.insts.begin(), arm.insts.end(), [&](Value value) { return is_cheap(value); });
        return is_arm ? Side{next, arm.successors[0]} : Side{block, next};
    }

    void absorb(BlockId arm) {
        if (arm == block) return;
        function.terminator(arm) = {};
        for (Value value : function.blocks[arm].insts.span().first(function.blocks[arm].insts.size() - 1)) {
            function[value].block = block;
            function[value].non_null = false;
            function.blocks[block].insts.push_back(function.arena, value);
        }
        function.blocks[arm] = {};
    }
};

}  // namespace

void convert_to_selects(Context& context) {
    if (context.blocks().size() < 3) return;
    Converter converter(context.function);
    std::span<const BlockId> blocks = context.blocks();
    bool changed = false;
    // Loops around a jump table, such as a bytecode interpreter, are left alone. A select would make the next dispatch
    // wait for its data, where a branch lets the processor speculate.
    std::span<bool> dispatches = context.arena.array<bool>(context.function.blocks.size());
    const Loops& loops = context.loops();
    for (BlockId block : blocks) {
        if (loops.of(block) && context.function.terminator(block).op == Op::jump_table)
            dispatches[loops.of(block)->header] = true;
    }
    for (size_t i = blocks.size(); i-- != 0;) {
        if (!loops.of(blocks[i]) || !dispatches[loops.of(blocks[i])->header]) changed |= converter.convert(blocks[i]);
    }
    if (changed) context.graph_changed();
}

}  // namespace kiln::opt
