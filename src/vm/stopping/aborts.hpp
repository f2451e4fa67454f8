#pragma once

#include <functional>

#include "vm/threads/waiting.hpp"

namespace kiln::vm {

/// Asks a thread to abort. The request stands until the thread leaves the runtime. The caller must ensure that the
/// thread cannot end during this call.
void request_abort(Thread& thread, Abort reason);

/// Aborts every host call in progress, except the one on `spared`. Any thread may call it, inside the runtime or not.
void abort_host_calls(Runtime& runtime, Abort reason, const Thread* spared = nullptr);

bool any_thread_is_cleaning_up(Runtime& runtime);

/// Aborts the calling thread at once, by making the abort pending.
void abort_now(Thread& thread, Abort reason);

/// Call before a thread sleeps. Throws if it should abort instead; otherwise returns the time at which to check again.
Deadline check_abort_in_wait(Thread& thread, Wait kind);

/// A safepoint for a thread that is compiling `method`. Throws if the thread should abort.
void poll_while_compiling(Thread& thread, const Method* method);

/// Call when managed code returns to C++. Makes a requested abort pending if the call only appeared to end some other
/// way, and returns whether it did. An async method that caught the abort to clean up returns normally, and a wait for
/// an aborted task may throw before its own thread has polled.
bool resume_abort(Thread& thread);

/// Runs `action` like a `finally` block during an abort, so that it is aborted when the clean-up time runs out. That
/// abort is then dropped. An exception that escapes `action` is reported as unhandled.
void run_as_cleanup(Thread& thread, const std::function<void()>& action);

/// Time in this scope does not count against an aborted thread's grace periods. It is for loading and compiling, which
/// are no sign of an endless loop.
class ExcusedTime {
public:
    explicit ExcusedTime(Thread& thread) : progress_(thread.abort_progress) {
        if (progress_.noticed) progress_.clock.read(monotonic_now());
    }
    ExcusedTime(const ExcusedTime&) = delete;
    ~ExcusedTime() {
        if (progress_.noticed) progress_.clock.skip_to(monotonic_now());
    }

private:
    AbortProgress& progress_;
};

/// Gives a thread that is cleaning up the time back for which a debugger has just held it.
void excuse_time(Thread& thread, uint64_t nanoseconds);

/// Cancels an abort request, unless the runtime is shutting down.
void forget_abort(Thread& thread);
/// Cancels an abort request only if it is for a stack overflow.
void forget_overflow(Thread& thread);

/// Sets the thread's stack, and its limit with room left for the loader and the compiler.
void set_stack(Thread& thread, StackBounds stack);

// For abort_handlers.cpp.

/// Call before an ordinary exception enters a handler of the script. May replace it with an abort.
void check_abort_before_handler(Thread& thread);
/// Call before a pending abort enters clean-up code. Returns whether that code may still run; the framework's always
/// may.
bool begin_cleanup(Thread& thread, bool belongs_to_script);
/// The time at which this thread's clean-up code is aborted.
Deadline cleanup_deadline(Thread& thread);
void note_cleanup_cut(Thread& thread);
/// Ends the abort of a framework thread, once its work item has been unwound.
void end_abort_of_work_item(Thread& thread);

}  // namespace kiln::vm
