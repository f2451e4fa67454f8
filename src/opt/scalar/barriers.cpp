#include "opt/passes.hpp"

namespace kiln::opt {

namespace {

bool points_into(const Function& function, Value address, Value object) {
    while (function[address].op == Op::add) address = function[address].a();
    return address == object;
}

}  // namespace

void remove_barriers(Context& context) {
    Function& function = context.function;
    if (!has_allocations(function)) return;
    // By block: the object allocated since the last safepoint, at its end. None for a block that is still to come.
    std::span<Value> newest = context.arena.array<Value>(function.blocks.size());
    for (BlockId block : context.blocks()) {
        const ArenaVector<BlockId>& predecessors = function.blocks[block].predecessors;
        Value fresh = predecessors.empty() ? no_value : newest[predecessors[0]];
        for (BlockId from : predecessors) {
            if (newest[from] != fresh) fresh = no_value;
        }
        for (Value value : function.blocks[block].insts) {
            Inst& inst = function[value];
            // A failing check may collect too, but execution does not continue here.
            if (has_any(inst.op, safepoint)) {
                fresh = inst.op == Op::allocate || inst.op == Op::allocate_array ? value : no_value;
            } else if (fresh != no_value &&
                       (inst.op == Op::copy || (inst.op == Op::store && inst.access() == Access::ref))) {
                inst.no_barrier |= points_into(function, inst.a(), fresh);
            }
        }
        newest[block] = fresh;
    }
}

}  // namespace kiln::opt
