#pragma once

#include <memory>
#include <vector>

#include "ir/function.hpp"
#include "vm/exceptions/exceptions.hpp"
#include "vm/stopping/grace_clock.hpp"

namespace kiln::vm {

class AsyncCleanup;

/// The state of a thread that an abort is unwinding; see aborts.cpp. Frames are identified by their stack addresses.
struct AbortProgress {
    bool noticed = false;
    bool delivered = false;
    bool skips_handlers = false;  ///< Skip the script's handlers; the framework's still run.
    bool cleanup_was_cut = false;
    Deadline cleanup_until = no_deadline;
    std::vector<TraceEntry> trace;  ///< The stack trace when the abort was first delivered.

    // Times the short grace periods. It is restarted for as long as clean-up code has time left.
    GraceClock clock;
    Deadline clock_started_at = 0;
    uint64_t finally_until = 0;            ///< On `clock`: when `finally` blocks are aborted.
    uint64_t next_look = 0;                ///< On `clock`: when to walk the stack again.
    uint32_t pass_length = 0;              ///< How many polls the last `poll_pass` skipped.
    uintptr_t framework_frames = 0;        ///< The stack below this belongs to a call into the framework.
    uintptr_t outermost_script_frame = 0;  ///< Found when first needed.

    uintptr_t known_cleanup_frame = 0;  ///< Bounds the search for clean-up in progress.

    // The `finally` block that the abort has entered, until it ends.
    uintptr_t finally_frame = 0;
    ir::RegionId finally_region = ir::no_region;

    // The async method that has caught the abort in order to clean up; see async_cleanup.hpp.
    uintptr_t async_frame = 0;
    const Method* async_method = nullptr;
    uint32_t async_offset = 0;  ///< The clean-up code follows this CIL offset in that method.
    std::shared_ptr<AsyncCleanup> async_cleanup;

    // Set on a helper: a thread that is not being aborted itself, but runs the async clean-up of one that is.
    uintptr_t helping_frame = 0;
    std::shared_ptr<AsyncCleanup> helping;
};

}  // namespace kiln::vm
