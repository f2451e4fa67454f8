// Chooses among the optional side exits, before they can hinder other passes.

#include "opt/loops/exits.hpp"

#include <algorithm>

#include "opt/loops/polls.hpp"
#include "opt/passes.hpp"

namespace kiln::opt {

namespace {

/// The instructions that a loop must run for each test of an exit. A call counts as this many, since it may not return
/// for a long time.
constexpr float least_work = 150;

/// What a loop does in one call of the function.
struct Activity {
    float work = 0;
    float exits_after_calls = 0;  // the weight of the heaviest that is directly in this loop
    bool may_wait = false;        // for another thread
};

Activity activity_of(Context& context, const Loop& loop) {
    const Function& function = context.function;
    Activity activity;
    for (BlockId block : loop.blocks) {
        const float weight = function.blocks[block].weight;
        for (Value value : function.blocks[block].insts) {
            const Inst& inst = function[value];
            activity.work += inst.op == Op::call || inst.op == Op::call_native ? weight * least_work : weight;
            const bool is_shared = has_any(inst.op, atomic_op) || (inst.is_volatile && !is_exit_flag(inst));
            activity.may_wait |= is_shared && 2 * weight >= function.blocks[loop.header].weight;
        }
        if (context.loops().of(block) == &loop && ends_in_exit(function, block) && !has_poll(function, block))
            activity.exits_after_calls = std::max(activity.exits_after_calls, weight);
    }
    return activity;
}

/// Whether `thin_exits` may be able to put the exit between strips of the loop.
bool is_long_and_alone(Context& context, const Loop& loop) {
    const Function& function = context.function;
    if (loop.parent != nullptr || !loop.is_innermost || !loop.is_natural || has_calls(function, loop)) return false;
    float entries = 0;
    for (BlockId from : function.blocks[loop.header].predecessors) {
        if (!context.loops().contains(loop, from)) entries += function.blocks[from].weight;
    }
    return function.blocks[loop.header].weight >= least_iterations_with_exit * entries;
}

}  // namespace

void remove_exit(Function& function, BlockId block) {
    const Value flag = function.terminator(block).a();
    keep_only_successor(function, block, 1);
    function[flag].is_volatile = false;  // and so dead
}

void choose_exits(Context& context) {
    Function& function = context.function;
    const auto is_optional = [&](BlockId block) {
        return ends_in_exit(function, block) && is_optional_exit(function, block);
    };
    if (std::ranges::none_of(context.blocks(), is_optional)) return;
    context.weigh();
    ArenaVector<BlockId> dropped;
    for (BlockId block : context.blocks()) {
        if (is_optional(block) && context.loops().of(block) == nullptr) dropped.push_back(context.arena, block);
    }
    for (const Loop* loop : context.loops().all()) {
        const auto is_own = [&](BlockId block) { return context.loops().of(block) == loop && is_optional(block); };
        if (std::ranges::none_of(loop->blocks, is_own)) continue;
        const Activity activity = activity_of(context, *loop);
        const bool is_often_tested = activity.work >= least_work * activity.exits_after_calls &&
                                     2 * activity.exits_after_calls >= function.blocks[loop->header].weight;
        for (BlockId block : loop->blocks) {
            if (!is_own(block)) continue;
            const bool is_head = has_poll(function, block);
            const bool is_wanted =
                activity.work >= least_work * function.blocks[block].weight || (is_head && activity.may_wait);
            if (is_wanted && !(is_head && is_often_tested)) {
                function[function.terminator(block).a()].aux = static_cast<uint8_t>(Access::i32);
            } else if (!is_head || !is_long_and_alone(context, *loop)) {
                dropped.push_back(context.arena, block);
            }
        }
    }
    if (dropped.empty()) return;
    for (BlockId block : dropped) remove_exit(function, block);
    context.graph_changed();
    context.needs_promoting = context.needs_simplifying = context.needs_follow_up = true;
}

}  // namespace kiln::opt
