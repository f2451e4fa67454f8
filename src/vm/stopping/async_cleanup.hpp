#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "gc/handles.hpp"
#include "vm/threads/thread.hpp"

// Runs async clean-up during an abort. The C# compiler turns `await using`, and a `finally` block that awaits, into a
// `catch` that stores the exception, then the clean-up, then a rethrow. An abort therefore enters such a handler as a
// *stand-in*: an ordinary exception that kiln recognises when it is rethrown.
//
// If the clean-up suspends, it resumes on another thread, which rethrows the stand-in. That thread becomes a *helper*:
// it skips the script's `catch` blocks in async methods, runs their clean-up and completes their tasks. The aborted
// thread waits for its helpers before it unwinds further, so clean-up runs in order.

namespace kiln::vm {

/// Tracks the async clean-up that one abort has started.
class AsyncCleanup {
public:
    explicit AsyncCleanup(Deadline until) : deadline(until) {}

    void add_work() { unfinished_.fetch_add(1); }
    void finish_work();
    bool has_work() const { return unfinished_.load() != 0 && monotonic_now() < deadline; }
    /// False if the deadline passed first.
    bool wait(Thread& thread) const;

    const Deadline deadline;
    std::atomic<bool> is_unwinding{true};  ///< Whether the aborted thread is still unwinding.

private:
    std::atomic<uint32_t> unfinished_{0};  ///< Stand-ins that handlers hold, and threads that are helping.
};

/// A runtime's registry of stand-ins. Once its abort is over, a stand-in stored in a task is an ordinary exception.
class StandIns {
public:
    explicit StandIns(Runtime& runtime) : runtime_(runtime) {}

    bool empty() const { return count_.load(std::memory_order_relaxed) == 0; }

    /// With `is_held`, `cleanup` is unfinished until the stand-in has been thrown.
    void add(Object* stand_in, std::shared_ptr<AsyncCleanup> cleanup, bool is_held);

    /// If `exception` is a stand-in, returns its clean-up and adds one unit of work, which the caller must finish.
    std::shared_ptr<AsyncCleanup> note_thrown(Object* exception);

    /// Releases the stand-in that was added last for `cleanup`, whose handler has failed and will not throw it.
    void release_latest(const AsyncCleanup& cleanup);

    bool any_unfinished();
    /// Whether some async method has begun its clean-up and not finished it, whatever the deadline.
    bool any_held();

private:
    struct Entry {
        gc::Handle exception;
        std::shared_ptr<AsyncCleanup> cleanup;
        bool is_held;
    };

    void forget_finished();

    Runtime& runtime_;
    std::mutex mutex_;
    std::vector<Entry> entries_;
    size_t next_sweep_at_ = 0;
    std::atomic<size_t> count_{0};
};

/// Creates the stand-in exception for an abort, without running managed code. Null if there is no memory for it.
Object* new_stand_in(Thread& thread, Abort reason) noexcept;
/// Creates a helper's copy of the stand-in that it has caught.
Object* copy_stand_in(Thread& thread, Object* original) noexcept;
bool is_stand_in(Thread& thread, Object* exception);

}  // namespace kiln::vm
