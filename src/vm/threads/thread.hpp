#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "gc/mutator.hpp"
#include "ir/execution.hpp"
#include "os/io_waker.hpp"
#include "os/registers.hpp"
#include "os/thread.hpp"
#include "os/thread_local.hpp"
#include "vm/exceptions/exceptions.hpp"
#include "vm/exceptions/known_returns.hpp"
#include "vm/runtime.hpp"
#include "vm/stopping/abort_progress.hpp"
#include "vm/tiering/statistics.hpp"

namespace kiln::vm {

class CallLimit;
class Fibers;

enum class LimitReached : uint8_t { no, stop, deadline };

/// The state of one OS thread in one runtime. While it is *running* it may touch objects, and a collection waits for it
/// to reach a safepoint: a poll, an allocation, a wait or a `Blocking` scope. It must hold no mutex at a safepoint.
///
/// An OS thread whose fibers yield inside calls has one of these for each call in progress.
struct Thread : ir::ThreadState {
    /// A safepoint request: with this `limit` every stack check fails, so the thread calls `poll`. Such a thread is
    /// called "summoned".
    static constexpr uintptr_t summoned = UINTPTR_MAX;
    /// The `stopped_stack` of a thread that is outside the runtime, and so has no stack to scan.
    static constexpr uintptr_t outside = 1;

    Thread(Runtime& owner, uint32_t number, bool of_host);

    /// `type` must be complete. Null if the heap is full.
    Object* allocate(Type* type, uint32_t length = 0) {
        void* object = reserve_ == nullptr ? mutator.allocate(type, length) : nullptr;
        return static_cast<Object*>(object != nullptr ? object : allocate_with_reserve(type, length));
    }

    /// A zeroed block, published in `static_blocks`, whose references are roots until the thread ends.
    std::byte* add_static_block(uint32_t index, const types::StaticBlock& layout);

    bool is_summoned() const { return limit.load(std::memory_order_relaxed) == summoned; }

    Runtime& runtime;
    const uint32_t serial;  ///< Never 0, and below 2^31.
    const bool is_host;     ///< False if the runtime started the thread.

    bool is_service = false;  ///< See `ThreadStart`.
    /// In an embedded runtime: whether the framework started this thread, as it does for the thread pool and the
    /// timers.
    bool belongs_to_framework = false;

    /// An abort has affected this thread, whose state must be reset when it leaves the runtime.
    bool aborted = false;
    /// Counts the host's outermost calls.
    std::atomic<uint32_t> calls{0};

    StackBounds stack;
    /// Where `current_thread` is kept for that stack. Entering stores this thread there, and leaving puts it back.
    Thread** current_slot = nullptr;
    uintptr_t stack_limit = 0;  ///< The value of `limit` when no safepoint is requested.
    gc::Mutator mutator;

    /// Its `System.Threading.Thread`, or null until that is first needed. A root.
    Object* managed_thread = nullptr;
    int32_t managed_id = 0;

    /// The requested abort. It stays set until the host's call, or the thread, has ended.
    std::atomic<Abort> abort_request{Abort::none};
    AbortProgress abort_progress;
    std::atomic<bool> is_cleaning_up{false};
    /// Whether any of its `CallLimit`s has been reached.
    std::atomic<LimitReached> limit_reached{LimitReached::no};
    CallLimit* call_limit = nullptr;  ///< The innermost.

    /// The handler that will catch the pending exception; 0 until the first pass has found one.
    uint64_t unwinding_to = 0;
    TraceMode trace_mode = TraceMode::restart;
    /// Whether an exception that nothing catches is reported before any `finally` block runs.
    bool reports_unhandled = false;
    uint32_t conversions_in_progress = 0;  ///< of C++ exceptions into managed ones
    /// The thread is compiling speculatively, so it may load only assemblies whose loading the program cannot observe.
    bool speculates = false;
    int32_t last_pinvoke_error = 0;
    struct TailCallChain* tail_calls = nullptr;  ///< the innermost; see tail_calls.cpp

    std::atomic<uint32_t> wakeup{0};   ///< See waiting.hpp.
    std::atomic<bool> alerted{false};  ///< Set by `Thread.Interrupt`.
    std::atomic<bool> in_alertable_wait{false};
    IoWaker io_waker;

    Statistics compilations;  ///< The JIT's work on this thread.
    KnownReturns known_returns;

private:
    friend class HeapEmbedder;
    friend class Safepoints;
    friend class Threads;

    struct Reserve {
        explicit Reserve(gc::Heap& heap) : mutator(heap, buffer, gc::Mutator::Source::reserve) {}
        gc::AllocationBuffer buffer;
        gc::Mutator mutator;
    };
    void* allocate_with_reserve(Type* type, uint32_t length);

    std::unique_ptr<Reserve> reserve_;  ///< Created when scheduler code first finds the heap full.
    uintptr_t scan_from_ = 0;           ///< The `stopped_stack` that the current collection saw.
    uintptr_t collecting_from_ = 0;     ///< Set during `HeapEmbedder::collect`.
    bool background_ = true;
    std::vector<void*> static_table_;
    std::vector<std::unique_ptr<std::byte[]>> static_storage_;
    std::vector<std::span<void*>> static_roots_;
};

namespace detail {

struct ThreadLocal {
    Thread* current_on_system_stack;
    Fibers* fibers;  ///< Null until a stack is declared.
    /// A cache for re-entry: the `Thread` that was entered last, and the identity of its runtime, which may be gone.
    Thread* recent;
    uint64_t recent_runtime;
    Thread* own;  ///< Its `Thread` in the runtime that started it, if one did.
    struct Attachments* attachments;
};

extern KILN_THREAD_LOCAL ThreadLocal thread_local_variable;

[[gnu::always_inline]] inline ThreadLocal& thread_local_state() { return on_this_thread(thread_local_variable); }

Thread* current_among_fibers();

}  // namespace detail

/// Null outside every runtime.
inline Thread* current_thread_if_any() {
    if (detail::thread_local_state().fibers != nullptr) [[unlikely]]
        return detail::current_among_fibers();
    return detail::thread_local_state().current_on_system_stack;
}

/// The calling thread in the runtime that it entered last and has not left.
inline Thread& current_thread() { return *current_thread_if_any(); }

/// The body of `Services::poll`. Waits for any collection, and leaves an abort pending if the stack is exhausted or the
/// thread has been asked to stop.
void poll(Thread& thread, uintptr_t stack);

/// Waits for any collection. Delivers no abort.
void safepoint(Thread& thread);

/// Overwrites the stack below the caller, so that later frames do not inherit stale references from earlier ones.
void clear_unused_stack();

/// A GC-safe region: lets collections proceed without this thread while it does something slow. Meanwhile it must not
/// write references or allocate; the objects that it already refers to stay alive, and may be read.
class Blocking {
public:
    /// Does nothing if the thread is not running.
    [[gnu::always_inline]] explicit Blocking(Thread& thread)
        : thread_(thread), outer_(thread.stopped_stack.load(std::memory_order_relaxed)) {
        if (outer_ == 0) thread.stopped_stack.store(save_registers(registers_), std::memory_order_release);
    }
    Blocking(const Blocking&) = delete;
    Blocking& operator=(const Blocking&) = delete;
    ~Blocking();

private:
    Thread& thread_;
    const uintptr_t outer_;
    uintptr_t registers_[saved_register_count] = {};
};

}  // namespace kiln::vm
