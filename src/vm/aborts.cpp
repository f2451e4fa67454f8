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

constexpr uint64_t millisecond = nanoseconds_per_millisecond;

// On the thread's `GraceClock`, from the moment that it noticed the request.
constexpr uint64_t framework_grace = 5 * millisecond * sanitizer_slowdown;
/// For the framework's own `finally` blocks, and for framework code that a script's `finally` block calls.
constexpr uint64_t framework_grace_once_delivered = 8 * millisecond * sanitizer_slowdown;

/// From the delivery.
constexpr uint64_t finally_budget = 2 * millisecond;
/// From the end of that. Merely entering a `finally` block takes time, and a full stack has a hundred thousand.
constexpr uint64_t unwinding_budget = millisecond;

/// The framework holds its inner locks for microseconds, so this is for a holder that has been cut short itself.
constexpr uint64_t critical_wait_patience = 250 * millisecond * sanitizer_slowdown;

// Reading the clock at every poll, let alone walking the stack, would slow the framework too much for it to finish.
constexpr uint64_t look_interval = 25'000;
constexpr uint32_t longest_pass = 127;

constexpr size_t largest_stack_reserve = size_t{192} << 10;

/// Whether the innermost method is the framework's. Also notes how far up the stack such frames go.
bool runs_framework_code(Thread& thread) {
    bool innermost = true, result = false;
    std::vector<TraceEntry> methods;
    for (StackWalker walker(thread); walker.next();) {
        if (!walker.is_managed()) continue;
        methods.clear();
        walker.append_trace(methods);
        if (methods.empty()) continue;
        if (std::exchange(innermost, false)) result = is_in_framework(methods.front().method);
        if (!result || !is_in_framework(methods.back().method)) break;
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

/// Gives the time spent since the first call.
uint64_t notice(Thread& thread) {
    AbortProgress& progress = thread.abort_progress;
    thread.aborted = true;
    if (std::exchange(progress.noticed, true)) return progress.clock.read(monotonic_now());
    progress.noticed_at = monotonic_now();
    progress.clock = GraceClock(progress.noticed_at);
    return 0;
}

void deliver(Thread& thread, Abort reason) {
    AbortProgress& progress = thread.abort_progress;
    if (!std::exchange(progress.delivered, true)) progress.script_until = progress.clock.spent() + finally_budget;
    progress.framework_frames = 0;
    set_abort(thread, reason);
}

/// The pass grows while polls come quickly.
void let_framework_go_on(Thread& thread, uint64_t since_last_poll) {
    AbortProgress& progress = thread.abort_progress;
    progress.pass_length = since_last_poll < look_interval ? std::min(2 * progress.pass_length + 1, longest_pass) : 0;
    thread.poll_pass = {thread.stack_limit, progress.framework_frames, progress.pass_length};
}

void consider_abort(Thread& thread, Abort reason, uintptr_t stack) {
    AbortProgress& progress = thread.abort_progress;
    const uint64_t earlier = progress.clock.spent(), spent = notice(thread);
    if (spent < progress.script_until) return;
    const bool has_grace = spent < (progress.delivered ? framework_grace_once_delivered : framework_grace);
    if (!has_grace || spent >= progress.next_look || stack >= progress.framework_frames) {
        progress.next_look = spent + look_interval;
        progress.framework_frames = 0;
        if (!runs_framework_code(thread)) return deliver(thread, reason);
    }
    if (has_grace) return let_framework_go_on(thread, spent - earlier);
    thread.runtime.threads().note_damage();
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
    thread.poll_pass.count = 0;
    if (thread.is_summoned()) safepoint(thread);
    // A huge frame may have taken the address below zero.
    if (stack < thread.stack_limit || stack > thread.stack.high)
        overflow(thread, stack > thread.stack.high ? 0 : stack);
    if (reason != Abort::none && pending_abort(thread) == Abort::none) consider_abort(thread, reason, stack);
}

void poll_while_compiling(Thread& thread, const Method* method) {
    if (!thread.is_summoned()) return;
    safepoint(thread);
    const Abort reason = thread.abort_request.load();
    if (reason == Abort::none || thread.abort_progress.delivered || is_in_framework(method)) return;
    notice(thread);
    deliver(thread, reason);
    throw PendingException();
}

bool may_enter_script_handler(Thread& thread) {
    const Abort reason = thread.abort_request.load();
    if (reason == Abort::none) return true;
    AbortProgress& progress = thread.abort_progress;
    const uint64_t spent = progress.skips_handlers ? progress.clock.spent() : notice(thread);
    // Exceptions can keep a thread busy without a loop or a call, and so without a poll.
    const bool was_replaced = pending_abort(thread) != reason && spent >= progress.script_until;
    if (!progress.delivered || was_replaced) deliver(thread, reason);
    progress.skips_handlers = spent >= progress.script_until + unwinding_budget;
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
    AbortProgress& progress = thread.abort_progress;
    const uint64_t spent = notice(thread);
    if (critical && reason != Abort::shutdown) {
        const Deadline end = progress.noticed_at + critical_wait_patience;
        if (monotonic_now() < end) return end;
        thread.runtime.threads().note_damage();
    } else if (spent < progress.script_until) {
        return progress.clock.sleep_until_spent(progress.script_until);
    }
    deliver(thread, reason);
    throw PendingException();
}

void forget_abort(Thread& thread) {
    Abort reason = thread.abort_request.load();
    if (reason != Abort::shutdown) thread.abort_request.compare_exchange_strong(reason, Abort::none);
    thread.abort_progress = {};
    thread.poll_pass = {};
}

void set_stack(Thread& thread, StackBounds stack) {
    thread.stack = stack;
    thread.stack_limit = stack.low + std::min(largest_stack_reserve, stack.size() / 2);
    thread.limit.store(Thread::summoned);  // the next safepoint installs the limit
}

}  // namespace kiln::vm
