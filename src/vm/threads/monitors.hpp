#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "gc/embedder.hpp"
#include "vm/threads/waiting.hpp"

namespace kiln::vm {

/// The monitors (locks) of objects. Objects have no header, so monitors live in a hash table keyed by address, with an
/// entry for each object locked since the last collection. Lookups take no lock, so entering and leaving cost one
/// atomic operation each.
class Monitors {
public:
    explicit Monitors(MemoryAccount& memory);
    ~Monitors();

    /// False if the time runs out; a negative timeout never does.
    bool enter(Thread& thread, Object* object, int32_t milliseconds = -1) {
        Monitor* monitor = recent_of(thread).load(std::memory_order_acquire);
        if (monitor->object != object) {
            monitor = find(object);
            if (monitor == nullptr) monitor = &add(thread, object);
            recent_of(thread).store(monitor, std::memory_order_release);
        }
        if (holds(thread, *monitor)) {
            ++monitor->recursion;
            return true;
        }
        uint32_t state = 0;
        return monitor->state.compare_exchange_strong(state, owned_by(thread)) ||
               enter_slowly(thread, *monitor, milliseconds);
    }

    /// False unless the thread holds the lock.
    bool exit(Thread& thread, Object* object) {
        Monitor* monitor = find_held(thread, object);
        if (monitor == nullptr) return false;
        if (monitor->recursion != 0) {
            --monitor->recursion;
        } else {
            release(*monitor);
        }
        return true;
    }

    bool is_held(const Thread& thread, Object* object) const { return find_held(thread, object) != nullptr; }

    // The thread must hold the lock for these.
    bool wait(Thread& thread, Object* object, int32_t milliseconds);
    void pulse(Object* object, bool all);

    /// Releases every lock of a thread that has ended or been aborted.
    void release_all(Thread& thread);

    /// Removes the monitors that are not in use, and follows the objects that have moved. The world must be stopped.
    void prune(const gc::Liveness& liveness) noexcept;

    uint64_t contention_count() const { return contention_count_.load(std::memory_order_relaxed); }

private:
    static constexpr uint32_t contended = 1;

    struct Monitor {
        Object* object = nullptr;
        std::atomic<uint32_t> state{0};  ///< 0, or `owned_by` the holder, with `contended` if it must wake another
        uint32_t recursion = 0;
        uint32_t users = 0;  ///< Threads that need this record beyond a safepoint, without holding the lock.
        WaitQueue entering;
        WaitQueue waiting;
    };

    /// Open addressing, at most half full.
    struct Table {
        explicit Table(size_t size) : mask(size - 1), slots(std::make_unique<std::atomic<Monitor*>[]>(size)) {}
        size_t home_of(const Object* object) const { return hash_mix(0, reinterpret_cast<uintptr_t>(object)) & mask; }
        void insert(Monitor& monitor);

        size_t mask;
        std::unique_ptr<std::atomic<Monitor*>[]> slots;
    };

    /// The monitor that a thread entered last, which is usually the next that it needs. Threads may share one.
    struct alignas(64) Recent {
        std::atomic<Monitor*> monitor;
    };

    class Use;

    static uint32_t owned_by(const Thread& thread) { return thread.serial << 1; }
    static bool holds(const Thread& thread, const Monitor& monitor) {
        return (monitor.state.load(std::memory_order_relaxed) & ~contended) == owned_by(thread);
    }

    std::atomic<Monitor*>& recent_of(const Thread& thread) const {
        return recent_[thread.serial % std::size(recent_)].monitor;
    }

    Monitor* find(const Object* object) const {
        const Table& table = *table_.load(std::memory_order_acquire);
        for (size_t index = table.home_of(object);; index = (index + 1) & table.mask) {
            Monitor* monitor = table.slots[index].load(std::memory_order_acquire);
            if (monitor == nullptr || monitor->object == object) return monitor;
        }
    }

    Monitor* find_held(const Thread& thread, const Object* object) const {
        Monitor* monitor = recent_of(thread).load(std::memory_order_acquire);
        if (monitor->object != object) monitor = find(object);
        return monitor != nullptr && holds(thread, *monitor) ? monitor : nullptr;
    }

    void release(Monitor& monitor) {
        if ((monitor.state.exchange(0) & contended) != 0) wake_next(monitor);
    }

    Monitor& add(Thread& thread, Object* object);
    void forget_recent();
    void prune_without_collecting(Thread& thread);
    void rebuild_table(size_t expected_count);
    void refill_table(size_t expected_count) noexcept;
    bool enter_slowly(Thread& thread, Monitor& monitor, int32_t milliseconds);
    bool acquire(Thread& thread, Monitor& monitor, std::unique_lock<std::mutex>& lock, Deadline deadline, Wait kind);
    void wake_next(Monitor& monitor);

    std::atomic<Table*> table_{nullptr};
    std::atomic<uint64_t> contention_count_{0};
    Monitor no_monitor_;
    mutable Recent recent_[32];

    std::mutex mutex_;  ///< Guards what follows, and each monitor's queues and `users`.
    /// The last is current. Threads may still be reading the others until the next collection.
    std::vector<std::unique_ptr<Table>> tables_;
    std::deque<Monitor> storage_;
    std::vector<Monitor*> active_;
    std::vector<Monitor*> spare_;
    size_t kept_count_ = 0;   ///< How many monitors the last `prune` kept.
    size_t usual_count_ = 0;  ///< The most that there were lately.
    MemoryCharge charge_;
};

}  // namespace kiln::vm
