// Safepoints and stopping the world. A thread marks itself stopped or running with plain stores, and checks its `limit`
// after marking itself running. The collector requests a safepoint through `limit` and then fences every thread, so at
// least one of the two sees the other's store.

#include "vm/threads/safepoints.hpp"

#include "vm/memory_limit.hpp"
#include "vm/stopping/aborts.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::vm {
namespace {

/// A running thread nearly always reaches a safepoint within this many spins.
constexpr unsigned spins_before_sleeping = 100;

/// A thread that enters native code does not signal the collector, so the collector rechecks this often.
constexpr uint64_t recheck_nanoseconds = 50'000;

/// A collection first waits up to this long for threads to wake from the previous one, so that back-to-back collections
/// cannot starve them. An unlimited wait would cost each collection a scheduler time slice when threads outnumber
/// processors.
constexpr uint64_t waking_nanoseconds = 250'000;

constinit thread_local const Safepoints* exempt_from = nullptr;

/// Clears the safepoint request, unless an abort still needs it. The caller must check the request's cause afterwards.
void restore_limit(Thread& thread) {
    if (thread.abort_request.load() != Abort::none || thread.abort_progress.helping != nullptr) return;
    thread.limit.store(std::max(thread.stack_limit, StackCharge::end_for(thread)));
    if (thread.abort_request.load() != Abort::none) thread.limit.store(Thread::summoned);
}

}  // namespace

Blocking::~Blocking() {
    if (outer_ != 0) return;
    uintptr_t stopped_stack = thread_.stopped_stack.load(std::memory_order_relaxed);
    thread_.stopped_stack.store(0, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (thread_.is_summoned()) thread_.runtime.safepoints().wait_for_world(thread_, stopped_stack);
}

void safepoint(Thread& thread) {
    restore_limit(thread);
    const Safepoints& safepoints = thread.runtime.safepoints();
    if (!safepoints.is_world_stopped() && !safepoints.is_held()) return;
    thread.limit.store(Thread::summoned);
    Blocking blocking(thread);  // its destructor waits for the collection
}

/// Waits for the collection to end. It may already be scanning from `stopped_stack`, so the thread stops at that same
/// address.
void Safepoints::wait_for_world(Thread& thread, uintptr_t stopped_stack) {
    held_.fetch_add(1);
    for (restore_limit(thread); world_stopped_.load() != 0 || is_held(); restore_limit(thread)) {
        thread.stopped_stack.store(stopped_stack);
        arrivals_.fetch_add(1);
        wake_word(arrivals_);
        while (world_stopped_.load() != 0) wait_on_word(world_stopped_, 1);
        if (is_held()) {
            const uint64_t before = held_time();
            while (is_held()) wait_on_word(holding_, 1);
            excuse_time(thread, held_time() - before);
        }
        thread.stopped_stack.store(0);
    }
    held_.fetch_sub(1);
}

void Safepoints::hold() {
    while (!stop_world()) continue;
    set_exempt(true);
    {
        const std::lock_guard lock(hold_mutex_);
        hold_began_ = monotonic_now();
        holding_.store(1);
    }
    resume_world();
}

void Safepoints::release() {
    const std::lock_guard lock(hold_mutex_);
    if (holding_.exchange(0) == 0) return;
    held_time_ += monotonic_now() - hold_began_;
    wake_word(holding_);
}

void Safepoints::set_exempt(bool is_exempt) { exempt_from = is_exempt ? this : nullptr; }

bool Safepoints::is_exempt() const { return exempt_from == this; }

uint64_t Safepoints::held_time() {
    const std::lock_guard lock(hold_mutex_);
    return held_time_ + (holding_.load() != 0 ? monotonic_now() - hold_began_ : 0);
}

Safepoints::Safepoints(Threads& threads) : threads_(threads) { prepare_fence_all_threads(); }

bool Safepoints::stop_world() {
    Thread& self = current_thread();
    while (held_.load() != 0 && world_stopped_.load() == 0 && monotonic_now() < waking_until_.load()) pause_processor();
    if (world_stopped_.exchange(1) != 0) {
        safepoint(self);
        return false;
    }
    {
        const Threads::Locked all = threads_.locked();
        if (all.size() == 1) return true;
        for (auto& thread : all) {
            thread->scan_from_ = 0;
            if (thread.get() != &self) thread->limit.store(Thread::summoned);
        }
    }
    try {
        fence_all_threads();
    } catch (...) {
        resume_world();
        throw;
    }
    for (unsigned spins = 0;; ++spins) {
        uint32_t arrivals = arrivals_.load();
        if (others_have_stopped(self)) return true;
        if (spins < spins_before_sleeping) {
            pause_processor();
        } else {
            wait_on_word(arrivals_, arrivals, monotonic_now() + recheck_nanoseconds);
        }
    }
}

bool Safepoints::others_have_stopped(const Thread& self) {
    for (auto& thread : threads_.locked()) {
        if (thread.get() == &self || thread->scan_from_ != 0) continue;
        thread->scan_from_ = thread->stopped_stack.load();
        if (thread->scan_from_ == 0) return false;
    }
    return true;
}

void Safepoints::resume_world() {
    waking_until_.store(monotonic_now() + waking_nanoseconds);
    world_stopped_.store(0);
    if (threads_.locked().size() > 1) wake_word(world_stopped_);
}

}  // namespace kiln::vm
