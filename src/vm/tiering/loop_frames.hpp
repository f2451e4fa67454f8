#pragma once

#include "importer/importer.hpp"
#include "interp/interpreter.hpp"
#include "vm/tiering/method_state.hpp"

// An interpreted frame at the head of a loop that has turned many times.

namespace kiln::vm {

/// The slots that `Outcome::stays_in_frame` counts, then any that points to the filters' block or may hold what
/// `localloc` gave.
std::span<const Extent> slots_kept_at_loops(const ir::Function& function, const interp::Code& code,
                                            const importer::Outcome& outcome, Arena& arena);

/// Of the loop at which the frame stands.
LoopEntry& loop_entry_at(Thread& thread, Method* method, const interp::Frame& frame);

/// The collector scans the whole frame for as long as the loop runs, in whichever tier, and one stale pointer to the
/// head of a list would keep all that the loop appends.
void clear_dead_values(interp::Frame& frame, const LoopEntry& loop);

/// Whether compiled code has handed the activation back. It is then out of date, and is made again when next needed.
bool take_back(interp::Frame& frame, Method* method, LoopEntry& loop);

}  // namespace kiln::vm
