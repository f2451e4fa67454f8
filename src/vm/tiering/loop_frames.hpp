#pragma once

#include "importer/importer.hpp"
#include "interp/interpreter.hpp"
#include "vm/tiering/method_state.hpp"

// Support for on-stack replacement (OSR): prepares an interpreted frame at a hot loop's header, and resumes it after
// deoptimisation.

namespace kiln::vm {

/// The frame slots that may be live at a loop header: those that `Outcome::stays_in_frame` counts, then any that points
/// to the filters' block or may hold `localloc` memory.
std::span<const Extent> slots_kept_at_loops(const ir::Function& function, const interp::Code& code,
                                            const importer::Outcome& outcome, Arena& arena);

/// The OSR entry of the loop at which the frame stands. It is created on first use.
LoopEntry& loop_entry_at(Thread& thread, Method* method, const interp::Frame& frame);

/// Zeroes the frame's dead values. The collector scans the whole frame for as long as the loop runs, in either tier, so
/// one stale pointer to the head of a list would keep everything that the loop appends.
void clear_dead_values(interp::Frame& frame, const LoopEntry& loop);

/// Marks the frame as replaced, just before the OSR code is entered.
void give_away(interp::Frame& frame, Method* method);

/// Undoes that if the OSR code has not finished the call. If it was aborted in its prologue, the frame's own handlers
/// must run. If it deoptimised, the frame moves to the loop at which it stopped, and the code is discarded.
void take_back(Thread& thread, interp::Frame& frame, Method* method, LoopEntry& loop);

}  // namespace kiln::vm
