#pragma once

#include <functional>

#include "vm/threads/thread.hpp"

namespace kiln::vm {

/// Asks a thread to unwind, and keeps asking until it has left the runtime. It must not be able to end meanwhile.
void request_abort(Thread& thread, Abort reason);

/// Unwinds every host call in progress, but for the one on `spared`. For any thread, inside the runtime or not.
void abort_host_calls(Runtime& runtime, Abort reason, const Thread* spared = nullptr);

bool any_thread_is_cleaning_up(Runtime& runtime);

/// Makes the calling thread unwind from here, by leaving the abort pending.
void abort_now(Thread& thread, Abort reason);

/// For a thread about to sleep: throws if it should unwind instead, and otherwise gives the time at which to ask again.
Deadline check_abort_in_wait(Thread& thread, bool critical);

/// For a thread that is compiling `method`: a safepoint, which also throws if the thread should unwind instead.
void poll_while_compiling(Thread& thread, const Method* method);

/// For C++ that managed code has returned to: makes a requested abort pending, and says so, if the call has only seemed
/// to end otherwise. An async method that caught the abort to clean up returns normally, and a wait for a task that
/// was stopped may throw before its own thread has polled.
bool resume_abort(Thread& thread);

/// Runs `action` as if it were a `finally` block that an abort had entered, so that it is cut when the time for
/// clean-up is over. Drops the abort that cuts it, and reports an exception that it lets out.
void run_as_cleanup(Thread& thread, const std::function<void()>& action);

/// Loading and compiling is no sign of an endless loop, so this scope does not count against a thread being stopped.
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

/// Takes back a request, unless the runtime is ending.
void forget_abort(Thread& thread);
/// The same for a stack overflow alone: any other request that has come meanwhile stands.
void forget_overflow(Thread& thread);

/// Sets the thread's stack, and its limit with room left for the loader and the compiler.
void set_stack(Thread& thread, StackBounds stack);

// For abort_handlers.cpp.

/// For a thread about to run a handler of the script for an ordinary exception. May put an abort in its place.
void check_abort_before_handler(Thread& thread);
/// For a pending abort that is about to enter clean-up code: whether it still may. The framework's always runs.
bool begin_cleanup(Thread& thread, bool belongs_to_script);
/// When this thread's clean-up is cut.
Deadline cleanup_deadline(Thread& thread);
void note_cleanup_cut(Thread& thread);
/// Ends the abort of a thread of the framework, whose work item has been unwound.
void end_abort_of_work_item(Thread& thread);

}  // namespace kiln::vm
