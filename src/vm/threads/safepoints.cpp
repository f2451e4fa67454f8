// Stopping the world. A thread marks itself stopped or running with plain stores, and looks at its limit after the
// latter. The collector summons it through that limit and fences every thread, so one of them always sees the other.

#include "vm/calls/native.hpp"
#include "vm/threads/monitors.hpp"
#include "vm/threads/threads.hpp"

// clang-format off
__asm__(
    ".pushsection .text\n"
    ".globl kiln_save_registers\n"
    ".type kiln_save_registers, %function\n"
    "kiln_save_registers:\n"
#if defined(__x86_64__)
    "    mov %rbx, (%rdi); mov %rbp, 8(%rdi); mov %r12, 16(%rdi)\n"
    "    mov %r13, 24(%rdi); mov %r14, 32(%rdi); mov %r15, 40(%rdi)\n"
    "    lea 8(%rsp), %rax\n"
#elif defined(__aarch64__)
    "    stp x19, x20, [x0]; stp x21, x22, [x0, 16]; stp x23, x24, [x0, 32]\n"
    "    stp x25, x26, [x0, 48]; stp x27, x28, [x0, 64]; str x29, [x0, 80]\n"
    "    mov x0, sp\n"
#else
#error "the runtime needs x86-64 or AArch64"
#endif
    "    ret\n"
    ".size kiln_save_registers, . - kiln_save_registers\n"
    ".popsection");
// clang-format on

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
    if (thread_.is_summoned()) thread_.runtime.threads().resume(thread_, stopped_stack);
}

void safepoint(Thread& thread) {
    restore_limit(thread);
    if (thread.runtime.threads().world_stopped_.load() == 0) return;
    thread.limit.store(Thread::summoned);
    Blocking blocking(thread);  // waits as it ends
}

/// A collection may be scanning from `stopped_stack` already, so the thread stops at that same place.
void Threads::resume(Thread& thread, uintptr_t stopped_stack) {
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

void Threads::collect(Thread& thread, gc::CollectionKind kind) {
    struct Scope {
        Thread& thread;
        ~Scope() { thread.collecting_from_ = 0; }
    } scope{thread};
    uintptr_t registers[Blocking::register_count] = {};
    thread.collecting_from_ = Blocking::save_registers(registers);
    runtime_.heap().collect(kind);
    clear_unused_stack();
}

bool Threads::stop_world() {
    Thread& self = current_thread();
    while (held_.load() != 0 && world_stopped_.load() == 0 && monotonic_now() < waking_until_.load()) pause_processor();
    if (world_stopped_.exchange(1) != 0) {
        safepoint(self);
        return false;
    }
    {
        std::lock_guard lock(mutex_);
        if (threads_.size() == 1) return true;
        for (auto& thread : threads_) {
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

bool Threads::others_have_stopped(const Thread& self) {
    std::lock_guard lock(mutex_);
    for (auto& thread : threads_) {
        if (thread.get() == &self || thread->scan_from_ != 0) continue;
        thread->scan_from_ = thread->stopped_stack.load();
        if (thread->scan_from_ == 0) return false;
    }
    return true;
}

void Threads::resume_world() {
    waking_until_.store(monotonic_now() + waking_nanoseconds);
    world_stopped_.store(0);
    std::lock_guard lock(mutex_);
    if (threads_.size() > 1) wake_word(world_stopped_);
}

void Threads::scan_roots(gc::RootVisitor& visitor) {
    Thread& self = current_thread();
    uintptr_t registers[Blocking::register_count] = {};
    self.scan_from_ = self.collecting_from_ != 0 ? self.collecting_from_ : Blocking::save_registers(registers);
    std::lock_guard lock(mutex_);
    for (auto& thread : threads_) {
        if (thread->scan_from_ > Thread::outside) {
            visitor.scan_conservatively(reinterpret_cast<void*>(thread->scan_from_),
                                        reinterpret_cast<void*>(thread->stack.high));
        }
        visitor.scan_conservatively(&thread->pending, &thread->pending + 1);
        if (thread->scan_from_ > Thread::outside) visitor.scan_conservatively(&thread->caught, &thread->caught + 1);
        visitor.scan_slots(reinterpret_cast<void**>(&thread->managed_thread), 1);
        for (std::span<void*> slots : thread->static_roots_) visitor.scan_slots(slots.data(), slots.size());
    }
}

bool Threads::finalize_eagerly(void* object) {
    return runtime_.library().finalize_eagerly(runtime_, static_cast<Object*>(object));
}

void Threads::drop_dead(const gc::Liveness& liveness) { monitors_->prune(liveness); }

void Threads::finalizers_ready() { runtime_.library().finalizers_ready(runtime_); }

}  // namespace kiln::vm
