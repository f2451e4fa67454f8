#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "gc/heap.hpp"
#include "vm/threads/thread.hpp"
#include "vm/threads/waiting.hpp"

namespace kiln::vm {

namespace detail {
/// The number of `fork`s between the process that first made a runtime and this one.
extern std::atomic<uint32_t> fork_count;
}  // namespace detail

struct ThreadStart {
    /// Runs inside the runtime. Whatever it throws ends the thread quietly.
    void (*body)(Thread&, void* argument);
    void* argument = nullptr;
    Object* managed_thread = nullptr;
    size_t stack_size = 0;  ///< 0 for the default
    bool background = true;
    /// Whether the thread serves the runtime rather than the program, so that only `shut_down` ends it.
    bool is_service = true;
    bool belongs_to_framework = false;
    bool alerted = false;
};

/// The registry of one runtime's threads: those that it starts, and the host's that have entered it.
class Threads {
public:
    explicit Threads(Runtime& runtime);
    ~Threads();

    /// Starts a thread owned by the runtime; null if the system refuses, or the registry is closed. The result is valid
    /// until `Library::thread_ended` returns.
    Thread* start(const ThreadStart& start) { return launch(start, false); }

    /// Locked access to the list of threads. No thread can start or end meanwhile, and the holder must not reach a
    /// safepoint.
    class Locked {
    public:
        explicit Locked(Threads& threads) : lock_(threads.mutex_), threads_(threads) {}
        auto begin() const { return threads_.threads_.begin(); }
        auto end() const { return threads_.threads_.end(); }
        size_t size() const { return threads_.threads_.size(); }
        /// Whether a thread that the runtime started has yet to finish, even if it has left the list.
        bool has_own_threads() const { return threads_.own_thread_count_ != 0; }

    private:
        std::lock_guard<std::mutex> lock_;
        Threads& threads_;
    };
    Locked locked() { return Locked(*this); }

    void set_background(Thread& thread, bool background);

    /// Waits until every other foreground thread has ended.
    void wait_for_foreground(Thread& thread);

    /// Waits until `condition` holds. It is tested whenever a thread ends or `announce_change` is called, and every
    /// millisecond. An abort does not end the wait. False at the deadline.
    bool wait_until(const std::function<bool()>& condition, Deadline deadline);
    void announce_change();

    // The steps of `shut_down` that concern the registry, in order.
    /// After this, a host thread that exits no longer notifies the runtime.
    void release_host_threads();
    /// Tells every thread to end, and starts no more.
    void close();
    bool is_closed() const { return is_closed_; }
    /// Starts the one thread that is allowed after `close`.
    Thread* start_last(const ThreadStart& start) { return launch(start, true); }
    /// Call only once no thread is inside the runtime.
    void join_and_clear();

    /// Whether the runtime was inherited through `fork`. Its other threads are then missing and may have left locks
    /// held, so none of it can be used or freed.
    bool is_inherited() const { return forks_ != detail::fork_count.load(std::memory_order_relaxed); }

    /// An identifier that no other runtime in this process will ever have.
    uint64_t identity() const { return identity_; }

    /// Tells kiln of a stack on which the calling thread runs, such as a fiber's. An empty one forgets those that have
    /// no call in progress.
    static void declare_stack(StackBounds stack);

private:
    friend class Entered;
    friend struct detail::Attachments;

    /// Lets a host thread that exits find out whether the runtime is still there.
    struct Anchor {
        std::mutex mutex;
        Threads* threads;
        const uint32_t forks = detail::fork_count;
    };
    struct Launch;

    // Host threads: entering.cpp
    Thread& attach(uintptr_t stack_pointer);
    void remember(Thread& thread);
    static void forget(Thread& thread);
    bool start_library(Thread& thread);
    static void notice_forks();

    Thread& add_thread(bool is_host, bool is_last = false);
    Thread* launch(const ThreadStart& start, bool is_last);
    void end_thread(Thread& thread);
    std::unique_ptr<Thread> remove_thread(Thread& thread);
    static void* run_thread(void* launch);

    Runtime& runtime_;
    const uint64_t identity_;
    const uint32_t forks_ = detail::fork_count;
    std::shared_ptr<Anchor> anchor_;

    std::atomic<uint32_t> changes_{0};
    std::atomic<uint32_t> last_serial_{0};
    std::atomic<bool> library_started_{false};

    std::mutex mutex_;  ///< Guards what follows.
    std::vector<std::unique_ptr<Thread>> threads_;
    size_t own_thread_count_ = 0;  ///< Started by the runtime, and not yet in `last_finished_`.
    bool is_closed_ = false;
    Thread* library_starter_ = nullptr;
    WaitQueue state_changed_;  ///< Signalled when the library has started, or a foreground thread ends.
    OsThread last_finished_;   ///< Each thread that ends joins the one before it.
};

/// Enters a runtime for a scope, marking the calling thread as running. Scopes nest, also from native code that the
/// runtime called. The first one starts the class library, which may throw.
class Entered {
public:
    [[gnu::always_inline]] explicit Entered(Runtime& runtime) {
        const detail::ThreadLocal& local = detail::thread_local_state();
        auto here = reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa());
        if (local.recent_runtime == runtime.threads().identity() && local.recent->stack.contains(here)) [[likely]] {
            enter(*local.recent);
        } else {
            enter_slowly(runtime);
        }
    }
    Entered(const Entered&) = delete;
    Entered& operator=(const Entered&) = delete;
    [[gnu::always_inline]] ~Entered() { leave(); }

    Thread& thread() const { return *thread_; }

    /// The first half of the fast path for a host's outermost call into the runtime with this identity. Null if
    /// anything needs attention, and the normal path must be used. Otherwise the caller completes the entry itself, or
    /// adopts the thread into an `Entered`.
    [[gnu::always_inline]] static Thread* try_outermost(uint64_t identity) {
        const detail::ThreadLocal& local = detail::thread_local_state();
        if (local.recent_runtime != identity) return nullptr;
        Thread& thread = *local.recent;
        if (!thread.stack.contains(reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()))) return nullptr;
        if (thread.stopped_stack.load(std::memory_order_relaxed) != Thread::outside) return nullptr;
        thread.calls.store(thread.calls.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
        thread.stopped_stack.store(0, std::memory_order_relaxed);
        std::atomic_signal_fence(std::memory_order_seq_cst);
        if (!thread.is_summoned()) [[likely]]
            return &thread;
        thread.stopped_stack.store(Thread::outside, std::memory_order_relaxed);
        return nullptr;
    }
    [[gnu::always_inline]] Entered(std::adopt_lock_t, Thread& thread)
        : thread_(&thread),
          outer_thread_(std::exchange(*thread.current_slot, &thread)),
          outer_stack_(Thread::outside) {}

private:
    friend class Threads;
    friend struct detail::Attachments;

    explicit Entered(Thread& thread) { enter(thread); }

    [[gnu::always_inline]] void enter(Thread& thread) {
        thread_ = &thread;
        outer_thread_ = std::exchange(*thread.current_slot, &thread);
        outer_stack_ = thread.stopped_stack.load(std::memory_order_relaxed);
        if (outer_stack_ == Thread::outside) {
            thread.calls.store(thread.calls.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
        }
        thread.stopped_stack.store(0, std::memory_order_relaxed);
        std::atomic_signal_fence(std::memory_order_seq_cst);  // a collection supplies the real fence
        if (thread.is_summoned()) [[unlikely]]
            answer_summons();
    }

    [[gnu::always_inline]] void leave() {
        if (thread_->aborted) [[unlikely]]
            tidy_after_abort();
        *thread_->current_slot = outer_thread_;
        thread_->stopped_stack.store(outer_stack_, std::memory_order_release);
    }

    void enter_slowly(Runtime& runtime);
    void answer_summons();
    void tidy_after_abort();

    Thread* thread_;
    Thread* outer_thread_;
    uintptr_t outer_stack_;
    bool inherits_abort_ = false;  ///< The calling script is being stopped, and this call is part of its clean-up.
};

}  // namespace kiln::vm
