#pragma once

// The passes. None calls another: pipeline.hpp lists every run, and a pass asks for more through its `Context`.

#include "opt/context.hpp"

namespace kiln::opt {

/// CFG simplification: folds constant branches, removes empty blocks and the landing pads that nothing can throw to,
/// and merges straight-line blocks.
void clean_graph(Context& context);

/// The same, also removing the empty preheaders that were kept for the loop passes.
void clean_graph_and_preheaders(Context& context);

/// Scalar replacement of aggregates (SROA): each scalar in a slot whose address does not escape becomes SSA values.
void promote_slots(Context& context);

/// One walk down the dominator tree that does constant folding, global value numbering (GVN), load and store
/// elimination, and range analysis to remove checks and branches.
void simplify(Context& context);

/// The same, only in the loops and in the blocks that lead to them.
void simplify_loops(Context& context);

/// `simplify_loops`, or `simplify` if there are divisions: late in the pipeline only they have changed outside loops.
void simplify_late(Context& context);

/// Dead code elimination. Also removes trivial phis, which merge a single value.
void remove_dead_code(Context& context);

/// Escape analysis: moves the objects and small arrays that do not escape to frame slots.
void move_objects_to_frame(Context& context);

/// Removes the polls that are in no loop. The importer puts one wherever a branch goes backwards.
void remove_stray_polls(Context& context);

/// Keeps an optional side exit only in a loop that does much between its tests, or that may be waiting.
void choose_exits(Context& context);

/// Jump threading: when a predecessor already decides a block's branch, it jumps to that branch's target through a copy
/// of the block.
void thread_jumps(Context& context);

/// Restores loop nests: the hottest cycle gets a header of its own, if it shares one or OSR entered it in the middle.
void untangle_loops(Context& context);

/// Loop inversion (rotation): moves each loop's test to its bottom, with a copy before the loop.
void invert_loops(Context& context);

/// Takes the side exit out of an innermost loop that is short or counted, so that the other loop passes can work on it.
/// A long counted loop that no other encloses is strip-mined, and has the exit between its strips.
void thin_exits(Context& context);

/// Fully unrolls small loops with a small constant trip count.
void unroll_loops(Context& context);

/// Loop versioning: replaces the checks in a hot innermost loop with guards before it; see hoist.cpp.
void version_loops(Context& context);

/// Loop-invariant code motion (LICM) of arithmetic, loads and leading checks. A load of a field may move from below a
/// branch or a check, if it cannot fault before the loop.
void hoist_speculatively(Context& context);

/// The same, except for those loads of fields. It is safe after `remove_cast_marks`.
void hoist_without_speculation(Context& context);

/// Removes the marks of unchecked casts (see `mark_unchecked_cast`). No load may be speculated afterwards.
void remove_cast_marks(Context& context);

/// Merges the bounds check of a loop with a variable step into its exit test.
void merge_range_tests(Context& context);

/// Loop vectorisation: puts a vector loop before each simple counted loop; see vectorize.cpp.
void vectorize_loops(Context& context);

/// Removes the safepoint poll from a loop with few iterations, and strip-mines a small counted loop so that it polls
/// once for each strip.
void thin_polls(Context& context);

/// Strength reduction: replaces division and remainder by constants with multiplication.
void expand_divisions(Context& context);

/// If-conversion: replaces an unpredictable branch around a little arithmetic with selects.
void convert_to_selects(Context& context);

/// Removes the write barrier from stores to the object allocated since the last safepoint.
void remove_barriers(Context& context);

/// Estimates block frequencies for the back end.
inline void set_weights(Context& context) { context.weigh(); }

}  // namespace kiln::opt
