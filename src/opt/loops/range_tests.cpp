// Bounds-check elimination for loops whose step is not a constant, such as that of a sieve.

#include <algorithm>

#include "opt/loops/induction.hpp"
#include "opt/passes.hpp"

namespace kiln::opt {

namespace {

/// Handles a loop that starts with a bounds check of `i` against an invariant `n`, and whose latch continues while `i <
/// n`. Making the latch's comparison unsigned covers the check on every iteration but the first, so the check moves to
/// the preheader. A negative `i` then leaves the loop, and is caught after the exit.
bool merge_range_test(Context& context, const Loop& loop) {
    Function& function = context.function;
    Induction induction(context, loop);
    BlockId latch = induction.latch();
    if (latch == no_block || function.terminator(latch).op != Op::branch || induction.find_test()) return false;
    ArenaVector<Value>& insts = function.blocks[loop.header].insts;
    Value* first = std::find_if(insts.begin(), insts.end(), [&](Value value) {
        return has_any(function[value].op, throws | effect | terminator | reads) && function[value].op != Op::poll;
    });
    const Inst check = function[*first], test = function[function.terminator(latch).a()];
    if (check.op != Op::check_bounds || function[check.a()].op != Op::phi || function[check.a()].block != loop.header)
        return false;
    uint32_t stay = function.blocks[latch].successors[0] == loop.header ? 0 : 1;
    BlockId exit = function.blocks[latch].successors[1 - stay];
    if (test.op != Op::compare || test.condition() != (stay == 0 ? Condition::lt : Condition::ge)) return false;
    if (test.a() != induction.next(check.a()) || test.b() != check.b() || induction.is_inside(check.b())) return false;

    insts.erase(static_cast<uint32_t>(first - insts.begin()));
    auto place = [&](BlockId block, Inst inst) {
        Value value = function.add(inst);
        place_before_terminator(function, block, value);
        return value;
    };
    Inst entry_check = check, unsigned_test = test, signed_test = test;
    entry_check.operands[0] = induction.entering(check.a());
    place(preheader_of(context, loop), entry_check);
    unsigned_test.aux = static_cast<uint8_t>(to_unsigned(test.condition()));
    Value goes_on = place(latch, unsigned_test);
    function.terminator(latch).operands[0] = goes_on;
    BlockId leaving = split_edge(function, exit, predecessor_index(function, exit, latch));
    signed_test.aux = static_cast<uint8_t>(Condition::lt);
    auto trap = static_cast<uint8_t>(Trap::index_out_of_range);
    place(leaving, {.op = Op::trap_if, .aux = trap, .operands = {place(leaving, signed_test)}, .site = check.site});
    return true;
}

}  // namespace

void merge_range_tests(Context& context) {
    add_preheaders(context);
    bool changed = false;
    for (const Loop* loop : context.loops().all()) {
        if (loop->is_natural && loop->is_innermost) changed |= merge_range_test(context, *loop);
    }
    if (changed) context.graph_changed();
}

}  // namespace kiln::opt
