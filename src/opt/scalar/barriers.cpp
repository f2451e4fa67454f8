#include "gc/placement.hpp"
#include "opt/passes.hpp"

namespace kiln::opt {

namespace {

bool points_into(const Function& function, Value address, Value object) {
    while (function[address].op == Op::add) address = function[address].a();
    return address == object;
}

/// The collector finds the written parts of a large array by their cards, even while it is new.
bool allocates_without_cards(const Function& function, const Inst& inst) {
    if (inst.op != Op::allocate_array) return inst.op == Op::allocate;
    if (!function.is_constant(inst.b())) return false;
    const uint64_t most_elements = gc::largest_medium_object / 2 / std::max<uint64_t>(inst.imm, 1);
    return static_cast<uint64_t>(function[inst.b()].imm) <= most_elements;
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
                fresh = allocates_without_cards(function, inst) ? value : no_value;
            } else if (fresh != no_value &&
                       (inst.op == Op::copy || (inst.op == Op::store && inst.access() == Access::ref))) {
                inst.no_barrier |= points_into(function, inst.a(), fresh);
            }
        }
        newest[block] = fresh;
    }
}

}  // namespace kiln::opt
