#pragma once

#include "vm/thread.hpp"

namespace kiln::vm {

/// Asks a thread to unwind, and keeps asking until it has left the runtime. It must not be able to end meanwhile.
void request_abort(Thread& thread, Abort reason);

/// For a thread about to sleep: throws if it should unwind instead, and otherwise gives the time at which to ask again.
Deadline check_abort_in_wait(Thread& thread, bool critical);

/// For a thread about to enter a handler or filter of the script. May put an abort in place of the exception.
bool may_enter_script_handler(Thread& thread);

/// For a thread that is compiling `method`: a safepoint, which also throws if the thread should unwind instead.
void poll_while_compiling(Thread& thread, const Method* method);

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

/// Sets the thread's stack, and its limit with room left for the loader and the compiler.
void set_stack(Thread& thread, StackBounds stack);

}  // namespace kiln::vm
