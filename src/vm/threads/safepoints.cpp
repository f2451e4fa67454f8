// Stopping the world. A thread marks itself stopped or running with plain stores, and looks at its limit after the
// latter. The collector summons it through that limit and fences every thread, so one of them always sees the other.

#include "vm/threads/safepoints.hpp"

#include "vm/threads/threads.hpp"

namespace kiln::vm {
namespace {

/// A running thread is nearly always this close to a safepoint.
constexpr unsigned spins_before_sleeping = 100;

/// A thread that goes into native code tells nobody, so the collector looks again this often.
constexpr uint64_t recheck_nanoseconds = 50'000;

/// The next collection waits this long for threads to wake from the last, or a run of them would never let them go on.
/// Waiting without a limit would make every collection cost a turn of the scheduler when threads outnumber processors.
constexpr uint64_t waking_nanoseconds = 250'000;

/// Ends a summons, unless an abort still needs it. What the summons was for must be looked at afterwards.
void restore_limit(Thread& thread) {
    if (thread.abort_request.load() != Abort::none || thread.abort_progress.helping != nullptr) return;
    thread.limit.store(thread.stack_limit);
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
    if (!thread.runtime.safepoints().is_world_stopped()) return;
    thread.limit.store(Thread::summoned);
    Blocking blocking(thread);  // waits as it ends
}

/// A collection may be scanning from `stopped_stack` already, so the thread stops at that same place.
void Safepoints::wait_for_world(Thread& thread, uintptr_t stopped_stack) {
    held_.fetch_add(1);
    for (restore_limit(thread); world_stopped_.load() != 0; restore_limit(thread)) {
        thread.stopped_stack.store(stopped_stack);
        arrivals_.fetch_add(1);
        wake_word(arrivals_);
        while (world_stopped_.load() != 0) wait_on_word(world_stopped_, 1);
        thread.stopped_stack.store(0);
    }
    held_.fetch_sub(1);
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
