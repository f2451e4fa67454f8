#pragma once

#include "vm/exceptions/stack_walk.hpp"

// Recognises clean-up code, which an abort allows to run: `finally` blocks, and the `catch` handlers that the C#
// compiler generates for a `finally` that awaits.

namespace kiln::vm {

/// One handler of a frame on the calling thread's stack.
struct Handler {
    const ir::Region& region() const { return position.regions[id]; }
    /// The frame's own method. Only a `finally` block can have come from an inlined one.
    Method* method() const { return static_cast<Method*>(position.inlinees[0].method); }
    bool belongs_to_script() const;

    uintptr_t frame;
    const FramePosition& position;
    ir::RegionId id;
};

struct AsyncHandler {
    enum class Kind : uint8_t {
        none,
        finally,     ///< Stores the exception, for the method to throw again after an `await using` or `finally`.
        completion,  ///< The outermost `catch`, which completes the method's task with the exception.
    };
    Kind kind = Kind::none;
    uint32_t il_offset = 0;
};

/// Whether this is the `MoveNext` of an async method.
bool is_async_body(Method* method);
AsyncHandler as_async_handler(const Handler& handler);

/// Finds the innermost frame that is in a `finally` block of the script, or in the clean-up of the async method in
/// `abort_progress`. Returns the stack address below which its callees' frames lie, or 0 if there is no such frame.
uintptr_t find_cleanup_in_progress(Thread& thread);

/// The address of the outermost frame that runs the script's code, inlined or not; 0 if there is none.
uintptr_t find_outermost_script_frame(Thread& thread);

}  // namespace kiln::vm
