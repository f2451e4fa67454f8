#pragma once

#include "opt/context.hpp"

namespace kiln::opt {

/// Folds constant branches, removes empty blocks and the pads that nothing can throw to, and joins straight runs.
void clean_graph(Context& context);

/// Turns the slots whose address does not escape into SSA values, one for each scalar in them.
void promote_slots(Context& context);

/// Folds and numbers values down the dominator tree, using what branches, checks and stores have established.
void simplify(Context& context);

/// The same, only in the loops and on the way to them.
void simplify_loops(Context& context);

/// Removes what no effect depends on, and the phis that merge a value with itself.
void remove_dead_code(Context& context);

/// Replaces the objects and small arrays that do not escape with scalars, or else with frame memory.
void localize_objects(Context& context);

/// Lets an edge that decides the branch of the block it enters go straight on, through a copy of that block.
void thread_jumps(Context& context);

/// Gives the hottest cycle of a nest a header of its own, where it shares one or was entered in the middle.
void untangle_loops(Context& context);

/// Moves each loop's test to its bottom, with a copy before the loop.
void invert_loops(Context& context);

/// Writes out the small loops that run a few times.
void unroll_loops(Context& context);

/// Replaces the checks of hot innermost loops with guards before them; see hoist.cpp.
void version_loops(Context& context);

/// Moves invariant arithmetic, loads and leading checks out of loops.
enum class Speculation : uint8_t { none, fields };  // the loads that may move from below a branch or a check
void hoist_invariants(Context& context, Speculation speculation);

/// Removes the marks of unchecked casts. Nothing may speculate afterwards.
void forget_casts(Context& context);

/// Lets the exit test of a loop with a variable step do the work of its bounds check.
void merge_range_tests(Context& context);

/// Puts a vector loop before each simple counted loop; see vectorize.cpp.
void vectorize_loops(Context& context);

/// Removes the poll of a short loop, and lets a small counted loop poll once for each strip of iterations.
void thin_polls(Context& context);

/// Replaces division and remainder by constants with multiplication.
void expand_divisions(Context& context);

/// Replaces an unpredictable branch round a little arithmetic with selects.
void convert_to_selects(Context& context);

/// Removes the write barrier of stores to the object just allocated.
void remove_barriers(Context& context);

}  // namespace kiln::opt
