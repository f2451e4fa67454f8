#pragma once

#include <memory>
#include <vector>

#include "ir/function.hpp"
#include "vm/exceptions/exceptions.hpp"
#include "vm/stopping/grace_clock.hpp"

namespace kiln::vm {

class AsyncCleanup;

/// How far a thread has come in being unwound by an abort; see aborts.cpp. Frames are named by their stack addresses.
struct AbortProgress {
    bool noticed = false;
    bool delivered = false;
    bool skips_handlers = false;  ///< The script's; the framework's still run.
    bool cleanup_was_cut = false;
    Deadline cleanup_until = no_deadline;
    std::vector<TraceEntry> trace;  ///< Where the thread was at the first delivery.

    // The short grace periods. Clean-up that has time left keeps restarting their clock.
    GraceClock clock;
    Deadline clock_started_at = 0;
    uint64_t finally_until = 0;            ///< On that clock, when `finally` blocks are cut.
    uint64_t next_look = 0;                ///< On that clock, when to walk the stack again.
    uint32_t pass_length = 0;              ///< Of the last `poll_pass`.
    uintptr_t framework_frames = 0;        ///< The stack below this belongs to a call into the framework.
    uintptr_t outermost_script_frame = 0;  ///< Found when first needed.

    uintptr_t known_cleanup_frame = 0;  ///< Bounds the search for clean-up in progress.

    // The `finally` block that the abort has entered, until it ends.
    uintptr_t finally_frame = 0;
    ir::RegionId finally_region = ir::no_region;

    // The async method that has caught the abort in order to clean up; see async_cleanup.hpp.
    uintptr_t async_frame = 0;
    const Method* async_method = nullptr;
    uint32_t async_offset = 0;  ///< Its clean-up comes after this offset of its CIL.
    std::shared_ptr<AsyncCleanup> async_cleanup;

    // On a thread that is not being stopped itself, but is running the async clean-up of one that is.
    uintptr_t helping_frame = 0;
    std::shared_ptr<AsyncCleanup> helping;
};

}  // namespace kiln::vm
