#pragma once

#include <kiln/runtime.hpp>
#include <kiln/value.hpp>
#include <limits>

// Asynchronous C# from the host; docs/host-reflection.md is the manual.

namespace kiln {

/// A `Task` or `ValueTask`, with or without a result. It can be the result or a parameter of a `Function`.
class Task {
public:
    /// Throws unless the object is a task.
    explicit Task(const Object& task);
    explicit Task(const Value& task) : Task(task.as<Object>()) {}

    enum class Status : uint8_t { pending, succeeded, failed, cancelled };
    Status status() const;
    bool is_done() const { return status() != Status::pending; }

    /// False if the time ran out first. Pumps the calling thread's `SynchronizationContext` meanwhile, if it has one.
    bool wait(std::chrono::duration<double> timeout = forever) const;

    /// Waits, and returns the result, which is null if the task has none. Throws what `await` would.
    Value result() const;
    template <class T>
    T get() const {
        return result().as<T>();
    }

    /// Always a `Task`, even if this was made from a `ValueTask`.
    const Object& object() const { return task_; }

private:
    static constexpr std::chrono::duration<double> forever{std::numeric_limits<double>::infinity()};

    Object task_;
};

template <>
struct detail::Marshal<Task> : Marshal<Object> {
    static const Object& give(const Task& task) { return task.object(); }
    static Task take(const Object& out) { return Task(out); }
};

template <>
struct detail::Marshal<const Task&> : Marshal<Task> {};

/// A queue of work for the host to run. C# that awaits on a thread where this is installed continues in `pump`, not on
/// the thread pool. A handle: the queue lasts as long as it is installed or referred to.
class SynchronizationContext {
public:
    /// Installs a new context on the calling thread.
    explicit SynchronizationContext(Runtime& runtime);
    /// Throws unless `context` came from `object()`.
    explicit SynchronizationContext(Object context);

    /// Makes this `SynchronizationContext.Current` on the calling thread, or stops it from being that.
    void install() const;
    void uninstall() const;

    /// Installs this context, runs what was queued before the call, and returns how many items that was. Starts no
    /// further item once `budget` is spent. An exception that escapes an item is thrown here; the rest stay queued.
    size_t pump(std::chrono::duration<double> budget = (std::chrono::duration<double>::max)()) const;
    /// How many items are queued.
    size_t pending() const;

    const Object& object() const { return context_; }

private:
    Object context_;
};

}  // namespace kiln

#ifdef KILN_SHARED
#include <kiln/detail/bridge/task.hpp>
#endif
