// When a thread that has been asked to stop, or has run out of stack, is made to unwind.
//
// The framework is not written to be cut short, so a request waits for it to return to the script's code. Once the
// abort is delivered, the script's `finally` blocks share a short budget, and after that every poll in script code
// delivers it again; later still they are skipped. The thread stays summoned throughout, so that it keeps coming here.

#include "vm/aborts.hpp"

#include <algorithm>
#include <utility>

#include "support/sanitizers.hpp"
#include "vm/stack_walk.hpp"
#include "vm/threads.hpp"

namespace kiln::vm {
namespace {

// These count the thread's processor time, so that a busy machine does not cost the script its chance to tidy up.
constexpr uint64_t framework_grace = 5 * nanoseconds_per_millisecond;
constexpr uint64_t finally_budget = 2 * nanoseconds_per_millisecond;
/// Merely entering a `finally` block takes time, and a full stack has a hundred thousand.
constexpr uint64_t unwinding_budget = 3 * nanoseconds_per_millisecond;

/// Time spent loading and compiling is no sign of an endless loop, so the framework also gets this many polls,
constexpr uint32_t framework_polls = 20'000;
/// unless it is this slow to use them, by the clock.
constexpr uint64_t longest_grace = 250 * nanoseconds_per_millisecond * sanitizer_slowdown;

/// Walking the stack at every poll would slow the framework too much for it to finish.
constexpr uint32_t polls_per_look = 64;

constexpr size_t largest_stack_reserve = size_t{192} << 10;

bool is_framework(const Method* method) { return is_in_framework(*method->assembly()); }

/// Whether the innermost method is the framework's. Also notes how far up the stack such frames go.
bool runs_framework_code(Thread& thread) {
    bool innermost = true, result = false;
    std::vector<TraceEntry> methods;
    for (StackWalker walker(thread); walker.next();) {
        if (!walker.is_managed()) continue;
        methods.clear();
        walker.append_trace(methods);
        if (methods.empty()) continue;
        if (std::exchange(innermost, false)) result = is_framework(methods.front().method);
        if (!result || !is_framework(methods.back().method)) break;
        thread.abort_progress.framework_frames = reinterpret_cast<uintptr_t>(walker.address());
    }
    return result;
}

/// A request gives way only to one that lasts longer.
int rank(Abort reason) {
    switch (reason) {
    case Abort::none: return 0;
    case Abort::stack_overflow: return 1;
    case Abort::interrupted: return 2;
    case Abort::exit: return 3;
    default: return 4;
    }
}

void restart_clocks(AbortProgress& progress) {
    progress.since = monotonic_now();
    progress.since_cpu = thread_cpu_nanoseconds();
    progress.polls = 0;
}

void notice(Thread& thread) {
    thread.aborted = true;
    if (!std::exchange(thread.abort_progress.noticed, true)) restart_clocks(thread.abort_progress);
}

void deliver(Thread& thread, Abort reason) {
    if (!std::exchange(thread.abort_progress.delivered, true)) restart_clocks(thread.abort_progress);
    thread.abort_progress.framework_frames = 0;
    set_abort(thread, reason);
}

/// Reading the processor time is a system call, too slow to make for each of a million frames.
bool finally_budget_is_spent(const AbortProgress& progress) {
    uint64_t elapsed = monotonic_now() - progress.since;
    if (elapsed < finally_budget) return false;
    return progress.polls > framework_polls || elapsed > longest_grace ||
           thread_cpu_nanoseconds() - progress.since_cpu >= finally_budget;
}

bool framework_grace_is_over(const AbortProgress& progress) {
    if (monotonic_now() - progress.since > longest_grace) return true;
    uint64_t allowed = framework_grace + (progress.delivered ? finally_budget : 0);
    return progress.polls >= framework_polls && thread_cpu_nanoseconds() - progress.since_cpu >= allowed;
}

void consider_abort(Thread& thread, Abort reason, uintptr_t stack) {
    notice(thread);
    AbortProgress& progress = thread.abort_progress;
    if (++progress.polls % polls_per_look != 0 && stack < progress.framework_frames) return;

    if (progress.delivered && !finally_budget_is_spent(progress)) {
        progress.framework_frames = UINTPTR_MAX;  // nothing to decide yet, so look only now and then
        return;
    }
    progress.framework_frames = 0;
    if (runs_framework_code(thread)) {
        if (!framework_grace_is_over(progress)) return;
        thread.runtime.threads().note_damage();
    }
    deliver(thread, reason);
}

/// `finally` blocks get a little more stack. One that uses that up too is treated as a script that will not stop.
void overflow(Thread& thread, uintptr_t stack) {
    thread.aborted = true;
    if (std::exchange(thread.abort_progress.overflowed, true)) {
        if (stack >= thread.stack_limit - (thread.stack_limit - thread.stack.low) / 6) return;
        request_abort(thread, Abort::stack_overflow);
        notice(thread);
        return deliver(thread, thread.abort_request.load());
    }
    set_abort(thread, Abort::stack_overflow);
}

}  // namespace

void poll(Thread& thread, uintptr_t stack) {
    Abort reason = thread.abort_request.load(std::memory_order_acquire);
    if (thread.is_summoned()) safepoint(thread);
    // A huge frame may have taken the address below zero.
    if (stack < thread.stack_limit || stack > thread.stack.high)
        overflow(thread, stack > thread.stack.high ? 0 : stack);
    if (reason != Abort::none && pending_abort(thread) == Abort::none) consider_abort(thread, reason, stack);
}

bool may_enter_script_handler(Thread& thread) {
    Abort reason = thread.abort_request.load();
    AbortProgress& progress = thread.abort_progress;
    if (reason == Abort::none) return true;
    if (!progress.skips_handlers) {
        notice(thread);
        // Exceptions can keep a thread busy without a loop or a call, and so without a poll.
        if (pending_abort(thread) != reason && (!progress.delivered || finally_budget_is_spent(progress))) {
            deliver(thread, reason);
        }
        progress.skips_handlers = monotonic_now() - progress.since >= unwinding_budget &&
                                  thread_cpu_nanoseconds() - progress.since_cpu >= unwinding_budget;
    } else if (pending_abort(thread) != reason) {
        deliver(thread, reason);
    }
    return !progress.skips_handlers;
}

void request_abort(Thread& thread, Abort reason) {
    Abort earlier = thread.abort_request.load();
    while (rank(reason) > rank(earlier) && !thread.abort_request.compare_exchange_weak(earlier, reason)) {
    }
    thread.limit.store(Thread::summoned);
    unpark(thread);
}

Deadline check_abort_in_wait(Thread& thread, bool critical) {
    Abort reason = thread.abort_request.load();
    if (reason == Abort::none) return no_deadline;
    notice(thread);
    const AbortProgress& progress = thread.abort_progress;
    critical = critical && reason != Abort::shutdown;
    Deadline end = progress.since + (progress.delivered ? finally_budget : 0) + (critical ? longest_grace : 0);
    if (monotonic_now() < end) return end;
    if (critical) thread.runtime.threads().note_damage();
    deliver(thread, reason);
    throw PendingException();
}

void forget_abort(Thread& thread) {
    Abort reason = thread.abort_request.load();
    if (reason != Abort::shutdown) thread.abort_request.compare_exchange_strong(reason, Abort::none);
    thread.abort_progress = {};
}

void set_stack(Thread& thread, StackBounds stack) {
    thread.stack = stack;
    thread.stack_limit = stack.low + std::min(largest_stack_reserve, stack.size() / 2);
    thread.limit.store(Thread::summoned);  // the next safepoint installs the limit
}

}  // namespace kiln::vm
