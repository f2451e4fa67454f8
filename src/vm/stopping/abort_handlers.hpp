#pragma once

#include "vm/stopping/cleanup_code.hpp"
#include "vm/threads/thread.hpp"

// Decides which handlers run on a thread that is being aborted. Both passes of exception handling call this.

namespace kiln::vm {

/// How a thrown exception relates to an abort; async_cleanup.hpp explains stand-ins.
enum class Thrown : uint8_t {
    ordinary,
    stand_in,  ///< A stand-in for another thread's abort. The script's `catch` blocks in async methods skip it.
    aborted,   ///< A stand-in for this thread's own abort, which is now pending again instead.
};
Thrown classify_thrown(Thread& thread, Object* exception);

/// Whether the first pass skips this handler for a `Thrown::stand_in`.
bool hides_stand_in_from(const Handler& handler);

/// Whether an exception that reaches this handler has escaped the `finally` block that an abort entered. If so, the
/// abort resumes instead.
bool lies_outside_cleanup(const Thread& thread, const Handler& handler);

/// Call before an ordinary exception enters a handler or a filter. May replace it with an abort.
void check_before_handler(Thread& thread, const Handler& handler);

/// Whether the pending abort enters this handler. For a `catch`, it has then been replaced by a stand-in.
bool abort_enters(Thread& thread, const Handler& handler);

}  // namespace kiln::vm
