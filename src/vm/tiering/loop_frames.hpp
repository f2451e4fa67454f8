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

/// Returns whether the OSR code deoptimised. If so, moves the frame to the loop at which it stopped and discards the
/// code, which is recompiled when next needed.
bool take_back(Thread& thread, interp::Frame& frame, Method* method, LoopEntry& loop);

}  // namespace kiln::vm
