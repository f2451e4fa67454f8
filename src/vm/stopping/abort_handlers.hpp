#pragma once

#include "vm/stopping/cleanup_code.hpp"
#include "vm/threads/thread.hpp"

// Which handlers run on a thread that is being stopped. The two passes of an exception ask here.

namespace kiln::vm {

/// What a thrown exception has to do with an abort.
enum class Thrown : uint8_t {
    ordinary,
    stand_in,  ///< Of another thread's abort, so the script's `catch` blocks in async methods do not see it.
    aborted,   ///< Of this thread's own abort, which is now pending in its place.
};
Thrown classify_thrown(Thread& thread, Object* exception);

/// In the first pass of a `Thrown::stand_in`.
bool hides_stand_in_from(const Handler& handler);

/// Whether an exception that reaches this handler has left the `finally` block that an abort entered. The abort then
/// goes on in its place.
bool lies_outside_cleanup(const Thread& thread, const Handler& handler);

/// For an ordinary exception about to enter a handler or a filter. May put an abort in its place.
void check_before_handler(Thread& thread, const Handler& handler);

/// Whether the pending abort enters this handler. For a `catch`, it has then been replaced by a stand-in.
bool abort_enters(Thread& thread, const Handler& handler);

}  // namespace kiln::vm
