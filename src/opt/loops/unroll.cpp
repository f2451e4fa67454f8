// Full unrolling of innermost loops with a constant trip count, by peeling every iteration.

#include "opt/loops/induction.hpp"
#include "opt/loops/polls.hpp"
#include "opt/passes.hpp"
#include "opt/ssa/duplicator.hpp"

namespace kiln::opt {

namespace {

constexpr int64_t most_unrolled_iterations = 8;
constexpr int64_t most_unrolled_size = 128;
constexpr float least_unrolled_weight = 0.5F;

}  // namespace

void unroll_loops(Context& context) {
    add_preheaders(context);
    context.weigh();
    Function& function = context.function;
    Duplicator duplicator(context);
    bool changed = false;
    for (const Loop* loop : context.loops().all()) {
        if (!loop->is_natural || !loop->is_innermost || function.blocks[loop->header].weight < least_unrolled_weight)
            continue;
        Induction induction(context, *loop);
        LoopTest test = induction.find_test();
        int64_t iterations = 1 + (test ? induction.constant_repeats(test) : std::nullopt).value_or(INT32_MAX);
        if (iterations > most_unrolled_iterations || iterations * size_of(function, *loop) > most_unrolled_size)
            continue;
        if (has_calls(function, *loop)) continue;
        remove_polls(context, *loop);
        BlockId entry = preheader_of(context, *loop);
        for (int64_t i = 0; i < iterations; ++i) entry = duplicator.peel(*loop, entry, induction.latch());
        changed = true;
    }
    if (!changed) return;
    // The `simplify` that follows folds the exit test of the last copy, which leaves the loop itself unreachable.
    duplicator.finish();
    context.needs_follow_up = true;
}

}  // namespace kiln::opt
