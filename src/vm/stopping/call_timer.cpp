#include "vm/stopping/call_timer.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "vm/stopping/aborts.hpp"
#include "vm/threads/safepoints.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::vm {
namespace {

/// The sampling interval: a call may be noticed this long after it began.
constexpr int64_t tick_milliseconds = 1;

constexpr size_t stack_size = size_t{512} << 10;

}  // namespace

CallTimer::CallTimer(Threads& threads, uint64_t timeout_nanoseconds)
    : threads_(threads), timeout_(timeout_nanoseconds) {
    auto body = [](void* self) -> void* {
        static_cast<CallTimer*>(self)->run();
        return nullptr;
    };
    if (!thread_.start(body, this, stack_size)) fail("cannot start the thread that enforces the call timeout");
}

void CallTimer::wake() {
    uint32_t expected = asleep;
    if (state_.compare_exchange_strong(expected, watching)) wake_word(state_);
}

void CallTimer::stop() {
    state_.store(stopped);
    wake_word(state_);
    thread_.join();
}

void CallTimer::run() {
    name_current_thread("kiln timeout");
    for (uint32_t state = watching; state != stopped; state = state_.load()) {
        try {
            step(state);
        } catch (const std::exception&) {
            // Probably out of memory. Try again, since the calls in progress still need their timeouts.
            wake();
            wait_on_word(state_, watching, deadline_after(tick_milliseconds));
        }
    }
}

void CallTimer::step(uint32_t state) {
    if (state == asleep) {
        wait_on_word(state_, asleep);
    } else if (const Deadline next = check_calls(); next != no_deadline) {
        wait_on_word(state_, watching, next);
    } else if (state_.compare_exchange_strong(state, asleep) && !summon_idle_threads()) {
        wake();
    }
}

/// Returns when to look again: never, unless a call is in progress or has been since the last look.
Deadline CallTimer::check_calls() {
    std::unordered_map<uint32_t, Call> calls;
    const Deadline now = monotonic_now(), tick = deadline_after(tick_milliseconds);
    Deadline next = no_deadline;
    for (auto& thread : threads_.locked()) {
        if (!thread->is_host) continue;
        bool inside = thread->stopped_stack.load() != Thread::outside;
        const uint32_t number = thread->calls.load();
        const auto earlier = calls_.find(thread->serial);
        const bool same = earlier != calls_.end() && earlier->second.number == number;
        const uint64_t held = thread->runtime.safepoints().held_time();
        const Deadline due =
            same && inside ? earlier->second.due + (held - earlier->second.held_time) : monotonic_now() + timeout_;
        if (same && inside && due <= now) request_abort(*thread, Abort::timeout);
        calls[thread->serial] = {number, due, held};
        if (inside || !same) next = std::min(next, tick);
        if (inside && due > now) next = std::min(next, due);
    }
    calls_ = std::move(calls);
    return next;
}

/// Sets a safepoint request on every host thread, so that its next call wakes the timer. False if a call may have begun
/// unnoticed.
bool CallTimer::summon_idle_threads() {
    const Threads::Locked all = threads_.locked();
    for (auto& thread : all) {
        if (thread->is_host) thread->limit.store(Thread::summoned);
    }
    fence_all_threads();
    for (auto& thread : all) {
        if (thread->is_host && (thread->stopped_stack.load() != Thread::outside || !thread->is_summoned()))
            return false;
    }
    return true;
}

}  // namespace kiln::vm
