// Decides when to deliver an abort to a thread that was asked to stop or ran out of stack. The thread's safepoint
// request stays set throughout, so that every poll comes here.
//
// Stopping has two stages. First the script's own code is aborted at its next poll. Framework code is not written to be
// aborted, so it gets a few milliseconds to return to the script. Then clean-up code runs undisturbed for
// `Options::cleanup_time`. After that each `finally` block is aborted at its first poll, and later still they are
// skipped.

#include "vm/stopping/aborts.hpp"

#include <algorithm>
#include <utility>

#include "os/emulation.hpp"
#include "support/sanitizers.hpp"
#include "vm/console.hpp"
#include "vm/program.hpp"
#include "vm/stopping/async_cleanup.hpp"
#include "vm/stopping/cleanup_code.hpp"
#include "vm/stopping/ending.hpp"
#include "vm/stopping/framework_locks.hpp"
#include "vm/stopping/scheduler_code.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::vm {
namespace {

constexpr uint64_t millisecond = nanoseconds_per_millisecond;

// Grace periods, timed by the thread's `GraceClock`. It starts when the thread notices the request, and again when its
// clean-up time ends.
constexpr uint64_t framework_grace = 5 * millisecond * sanitizer_slowdown;
/// For the framework's own `finally` blocks, and for framework code that a script's `finally` block calls.
constexpr uint64_t framework_grace_once_delivered = 8 * millisecond * sanitizer_slowdown;

/// Lets `finally` blocks release their locks even when there is no clean-up time.
constexpr uint64_t finally_budget = 2 * millisecond;
/// How long after `finally_budget` the script's `finally` blocks are still entered. Even entering one takes time, and a
/// full stack has a hundred thousand.
constexpr uint64_t unwinding_budget = millisecond;

/// How long a critical wait may delay an abort. The framework holds its internal locks for microseconds, so this runs
/// out only if the holder was itself aborted.
constexpr uint64_t critical_wait_patience = 250 * millisecond * sanitizer_slowdown;

// Limits how often a poll reads the clock or walks the stack. Doing so every time would slow the framework too much for
// it to finish.
constexpr uint64_t look_interval = 25'000;
constexpr uint32_t longest_pass = 127;

constexpr size_t largest_stack_reserve = size_t{256} << 10;
constexpr size_t most_traced_methods = 256;

/// Under an emulator the framework needs longer to finish.
uint64_t grace_period(const AbortProgress& progress) {
    return (progress.delivered ? framework_grace_once_delivered : framework_grace) *
           static_cast<uint64_t>(emulator_slowdown());
}

/// After an overflow, framework code and clean-up may use a quarter of the stack's reserve.
uintptr_t extended_limit(const Thread& thread) {
    return thread.stack_limit - (thread.stack_limit - thread.stack.low) / 4;
}

enum class Running : uint8_t { script, framework, framework_alone };

/// Finds whether the innermost method is the script's or the framework's, and whether the script has any frame at all.
/// Also records how far up the stack the framework's frames reach.
Running look_at_stack(Thread& thread) {
    bool is_innermost = true;
    std::vector<TraceEntry> methods;
    for (StackWalker walker(thread); walker.next();) {
        if (!walker.is_managed()) continue;
        methods.clear();
        walker.append_trace(methods);
        if (methods.empty()) continue;
        if (std::exchange(is_innermost, false) && !is_in_framework(methods.front().method)) return Running::script;
        if (!std::all_of(methods.begin(), methods.end(), [](TraceEntry at) { return is_in_framework(at.method); }))
            return Running::framework;
        thread.abort_progress.framework_frames = reinterpret_cast<uintptr_t>(walker.address());
    }
    return is_innermost && !thread.belongs_to_framework ? Running::script : Running::framework_alone;
}

/// The priority of an abort: a request is replaced only by one of higher rank.
int rank(Abort reason) { return static_cast<int>(reason == Abort::timeout ? Abort::interrupted : reason); }

void restart_clock(AbortProgress& progress, Deadline now) {
    progress.clock_started_at = now;
    progress.clock = GraceClock(now);
    progress.finally_until = finally_budget;
    progress.next_look = 0;
}

/// Records that the thread has seen the request, and returns the time on its grace clock.
uint64_t notice(Thread& thread) {
    AbortProgress& progress = thread.abort_progress;
    thread.aborted = true;
    if (std::exchange(progress.noticed, true)) return progress.clock.read(monotonic_now());
    restart_clock(progress, monotonic_now());
    return 0;
}

void limit_cleanup(Thread& thread) {
    Deadline& until = thread.abort_progress.cleanup_until;
    if (until == no_deadline) until = monotonic_now() + thread.runtime.options().cleanup_nanoseconds;
}

void note_first_delivery(Thread& thread) {
    AbortProgress& progress = thread.abort_progress;
    if (std::exchange(progress.delivered, true)) return;
    progress.finally_until = progress.clock.spent() + finally_budget;
    progress.trace = shown_trace(thread, most_traced_methods);
}

void deliver(Thread& thread, Abort reason) {
    AbortProgress& progress = thread.abort_progress;
    if (progress.finally_frame != 0) note_cleanup_cut(thread);
    if (progress.async_cleanup != nullptr && reason != Abort::shutdown && !progress.async_cleanup->wait(thread))
        note_cleanup_cut(thread);
    note_first_delivery(thread);
    progress.framework_frames = progress.async_frame = progress.known_cleanup_frame = 0;
    progress.outermost_script_frame = 0;
    thread.is_cleaning_up = false;
    set_abort(thread, reason);
}

/// Whether the thread is in clean-up code that has time left. If so, lets its next polls there skip the slow path.
bool continue_cleanup(Thread& thread, Abort reason) {
    AbortProgress& progress = thread.abort_progress;
    // A recursion must end even if it is inside a `finally` block.
    if (reason == Abort::stack_overflow && !progress.delivered) return false;
    const uintptr_t callees_end = progress.finally_frame != 0 ? thread.stack.high : find_cleanup_in_progress(thread);
    const Deadline now = monotonic_now();
    if (callees_end == 0 || now >= cleanup_deadline(thread)) {
        if (callees_end != 0 && progress.finally_frame == 0) note_cleanup_cut(thread);
        progress.async_frame = 0;
        return false;
    }
    restart_clock(progress, now);
    thread.is_cleaning_up = true;
    thread.poll_pass = {thread.stack_limit, callees_end, longest_pass};
    return true;
}

bool is_known_to_clean_up(const AbortProgress& progress) {
    return progress.finally_frame != 0 || progress.async_frame != 0;
}

bool is_within_finally_budget(const AbortProgress& progress) {
    return progress.finally_frame != 0 && progress.clock.spent() < progress.finally_until;
}

/// Thread pool and timer threads outlive the script's work, so they are aborted only while they run a work item.
bool is_spared(const Thread& thread, Abort reason) { return thread.belongs_to_framework && reason != Abort::shutdown; }

bool must_finish_wait(Thread& thread, Wait kind) {
    return kind == Wait::critical || runs_scheduler_code(thread) || waits_for_framework_lock(thread, kind);
}

/// Lets framework code skip its next polls. The number skipped doubles while polls come quickly.
void let_framework_go_on(Thread& thread, uint64_t since_last_poll) {
    AbortProgress& progress = thread.abort_progress;
    progress.pass_length = since_last_poll < look_interval ? std::min(2 * progress.pass_length + 1, longest_pass) : 0;
    thread.poll_pass = {thread.stack_limit, progress.framework_frames, progress.pass_length};
}

void consider_abort(Thread& thread, Abort reason, uintptr_t stack) {
    AbortProgress& progress = thread.abort_progress;
    const uint64_t earlier = progress.clock.spent(), spent = notice(thread);
    if (reason != Abort::stack_overflow) limit_cleanup(thread);
    if (is_known_to_clean_up(progress) && continue_cleanup(thread, reason)) return;
    if (is_within_finally_budget(progress)) return;
    const bool has_grace =
        (reason == Abort::stack_overflow && progress.cleanup_until == no_deadline) || spent < grace_period(progress);
    Running running = Running::framework;
    // Near the end of the stack, a recursion through the framework would use up the rest between two looks.
    if (!has_grace || spent >= progress.next_look || stack >= progress.framework_frames || stack < thread.stack_limit) {
        progress.next_look = spent + look_interval;
        progress.framework_frames = 0;
        running = look_at_stack(thread);
    }
    if (running == Running::framework_alone && is_spared(thread, reason)) return end_abort_of_work_item(thread);
    if (running != Running::script && has_grace) return let_framework_go_on(thread, spent - earlier);
    if (continue_cleanup(thread, reason)) return;
    if (running != Running::script) thread.runtime.note_damage();
    deliver(thread, reason);
}

/// Handles a stack overflow. Within the extended limit it is an ordinary abort request; past it, the abort is delivered
/// at once. Clean-up has no time limit unless it overflows too.
void overflow(Thread& thread, uintptr_t stack) {
    if (thread.abort_request.load() == Abort::none) request_abort(thread, Abort::stack_overflow);
    if (stack >= extended_limit(thread)) return;
    notice(thread);
    if (thread.abort_progress.delivered) limit_cleanup(thread);
    if (look_at_stack(thread) != Running::script) thread.runtime.note_damage();
    deliver(thread, thread.abort_request.load());
}

void stop_helping(AbortProgress& progress) {
    progress.helping_frame = 0;
    if (const auto cleanup = std::exchange(progress.helping, nullptr)) cleanup->finish_work();
}

void reset_progress(Thread& thread) {
    AbortProgress& progress = thread.abort_progress;
    stop_helping(progress);
    if (progress.async_cleanup != nullptr) progress.async_cleanup->is_unwinding = false;
    progress = {};
    thread.poll_pass = {};
    thread.is_cleaning_up = false;
}

/// A helper's poll. It stops helping once it leaves the async method in which it started, or the work is over.
void help(Thread& thread, uintptr_t stack) {
    AbortProgress& progress = thread.abort_progress;
    if (stack > progress.helping_frame || !progress.helping->has_work()) return stop_helping(progress);
    thread.poll_pass = {thread.stack_limit, progress.helping_frame, longest_pass};
}

}  // namespace

void poll(Thread& thread, uintptr_t stack) {
    thread.poll_pass.count = 0;
    if (thread.is_summoned()) safepoint(thread);
    if (thread.abort_progress.helping != nullptr) help(thread, stack);
    // A huge frame may have wrapped the address below zero.
    if (stack < thread.stack_limit || stack > thread.stack.high)
        overflow(thread, stack > thread.stack.high ? 0 : stack);
    const Abort reason = thread.abort_request.load(std::memory_order_acquire);
    if (reason != Abort::none && pending_abort(thread) == Abort::none) consider_abort(thread, reason, stack);
}

void poll_while_compiling(Thread& thread, const Method* method) {
    if (!thread.is_summoned()) return;
    safepoint(thread);
    const Abort reason = thread.abort_request.load();
    if (reason == Abort::none || thread.abort_progress.delivered || is_in_framework(method)) return;
    notice(thread);
    if (continue_cleanup(thread, reason)) return;
    deliver(thread, reason);
    throw PendingException();
}

/// This check is needed because exceptions can keep a thread busy without a loop or a call, and so without a poll.
void check_abort_before_handler(Thread& thread) {
    const Abort reason = thread.abort_request.load();
    if (reason == Abort::none) return;
    notice(thread);
    if (!continue_cleanup(thread, reason) && !is_within_finally_budget(thread.abort_progress)) deliver(thread, reason);
}

bool begin_cleanup(Thread& thread, bool belongs_to_script) {
    AbortProgress& progress = thread.abort_progress;
    if (!progress.skips_handlers) {
        request_abort(thread, pending_abort(thread));  // an overflow may have come back through a host function
        const uint64_t spent = notice(thread);
        note_first_delivery(thread);
        if (const Deadline now = monotonic_now(); now < cleanup_deadline(thread)) {
            restart_clock(progress, now);
            thread.is_cleaning_up = true;
        } else {
            progress.skips_handlers = spent >= progress.finally_until + unwinding_budget;
        }
    }
    if (!progress.skips_handlers || !belongs_to_script) return true;
    note_cleanup_cut(thread);
    return false;
}

Deadline cleanup_deadline(Thread& thread) {
    const Abort reason = thread.abort_request.load();
    if (reason != Abort::stack_overflow) limit_cleanup(thread);
    return is_ending(reason) ? thread.runtime.ending().deadline() : thread.abort_progress.cleanup_until;
}

void note_cleanup_cut(Thread& thread) {
    thread.abort_progress.cleanup_was_cut = true;
    if (is_ending(thread.abort_request.load())) thread.runtime.ending().note_cut();
}

void request_abort(Thread& thread, Abort reason) {
    Abort earlier = thread.abort_request.load();
    while (rank(reason) > rank(earlier) && !thread.abort_request.compare_exchange_weak(earlier, reason)) {
    }
    thread.limit.store(Thread::summoned);
    unpark(thread);
}

void abort_host_calls(Runtime& runtime, Abort reason, const Thread* spared) {
    for (auto& thread : runtime.threads().locked()) {
        if (thread->is_host && thread.get() != spared && thread->stopped_stack != Thread::outside)
            request_abort(*thread, reason);
    }
}

bool any_thread_is_cleaning_up(Runtime& runtime) {
    const Threads::Locked all = runtime.threads().locked();
    return std::any_of(all.begin(), all.end(), [](auto& thread) { return thread->is_cleaning_up.load(); });
}

void abort_now(Thread& thread, Abort reason) {
    request_abort(thread, reason);
    notice(thread);
    thread.abort_progress.finally_frame = 0;  // clean-up that aborts itself does not count as cut short
    deliver(thread, thread.abort_request.load());
}

Deadline check_abort_in_wait(Thread& thread, Wait kind) {
    const Abort reason = thread.abort_request.load();
    if (reason == Abort::none) return no_deadline;
    AbortProgress& progress = thread.abort_progress;
    notice(thread);
    if (is_spared(thread, reason) && look_at_stack(thread) == Running::framework_alone) {
        end_abort_of_work_item(thread);
        return no_deadline;
    }
    if (continue_cleanup(thread, reason)) return cleanup_deadline(thread);
    if (reason != Abort::shutdown && must_finish_wait(thread, kind)) {
        const Deadline end = progress.clock_started_at + critical_wait_patience;
        if (monotonic_now() < end) return end;
        thread.runtime.note_damage();
    } else if (is_within_finally_budget(progress)) {
        return progress.clock.sleep_until_spent(progress.finally_until);
    }
    deliver(thread, reason);
    throw PendingException();
}

bool resume_abort(Thread& thread) {
    const Abort reason = thread.abort_request.load();
    const bool has_failed = reason > Abort::stack_overflow && thread.pending != nullptr;
    if (reason == Abort::none || (thread.abort_progress.async_cleanup == nullptr && !has_failed)) return false;
    notice(thread);
    if (pending_abort(thread) == Abort::none && continue_cleanup(thread, reason)) return false;
    thread.abort_progress.finally_frame = 0;
    deliver(thread, reason);
    return true;
}

void run_as_cleanup(Thread& thread, const std::function<void()>& action) {
    AbortProgress& progress = thread.abort_progress;
    request_abort(thread, Abort::closing);
    notice(thread);
    progress.delivered = true;
    progress.finally_frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    try {
        try {
            action();
        } catch (...) {
            make_pending(thread);
            if (pending_abort(thread) == Abort::none) report_unhandled(thread, take_pending(thread));
        }
    } catch (...) {
        make_pending(thread);
    }
    take_pending(thread);
    forget_abort(thread);
}

void end_abort_of_work_item(Thread& thread) {
    const bool overflowed = thread.abort_progress.delivered && thread.abort_request.load() == Abort::stack_overflow;
    forget_abort(thread);
    thread.aborted = false;
    if (!overflowed) return;
    try {
        print_error(thread, "Stack overflow.");
    } catch (...) {  // the host's `error_output` has failed, and no caller could be told
    }
}

void excuse_time(Thread& thread, uint64_t nanoseconds) {
    AbortProgress& progress = thread.abort_progress;
    if (!progress.noticed) return;
    progress.clock.skip_to(monotonic_now());
    progress.clock_started_at += nanoseconds;
    if (progress.cleanup_until != no_deadline) progress.cleanup_until += nanoseconds;
}

void forget_abort(Thread& thread) {
    Abort reason = thread.abort_request.load();
    if (reason != Abort::shutdown) thread.abort_request.compare_exchange_strong(reason, Abort::none);
    reset_progress(thread);
    if (is_ending(reason)) thread.runtime.threads().announce_change();
}

void forget_overflow(Thread& thread) {
    Abort overflow = Abort::stack_overflow;
    if (thread.abort_request.compare_exchange_strong(overflow, Abort::none)) reset_progress(thread);
}

void set_stack(Thread& thread, StackBounds stack) {
    thread.stack = stack;
    thread.stack_limit = stack.low + std::min(largest_stack_reserve, stack.size() / 2);
    thread.limit.store(Thread::summoned);  // the next safepoint installs the limit
}

}  // namespace kiln::vm
