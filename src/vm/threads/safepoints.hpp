#pragma once

#include <atomic>
#include <mutex>

#include "vm/threads/thread.hpp"

namespace kiln::vm {

/// Stops the world: brings every other thread of a runtime to a safepoint, and holds it there.
class Safepoints {
public:
    explicit Safepoints(Threads& threads);

    /// The caller must be running. False if another thread was already stopping the world; the caller has then waited
    /// for the world to resume.
    bool stop_world();
    void resume_world();
    bool is_world_stopped() const { return world_stopped_.load() != 0; }
    /// While the world is stopped: the low end of another thread's stack, or at most `Thread::outside` if it has none.
    static uintptr_t stopped_stack_of(const Thread& thread) { return thread.scan_from_; }

    /// Waits for the world to resume. For a thread that has just become running again and found a safepoint request.
    void wait_for_world(Thread& thread, uintptr_t stopped_stack);

    /// For a debugger: keeps every thread that is not exempt at a safepoint until `release`. The others may run, and
    /// collect. The caller must be running and not exempt; it first waits for any earlier hold, and is then exempt.
    void hold();
    /// Any thread may call it.
    void release();
    /// Whether holds leave the calling OS thread alone.
    void set_exempt(bool is_exempt);
    bool is_exempt() const;
    /// Whether the calling thread must wait for `release`.
    bool is_held() const { return holding_.load() != 0 && !is_exempt(); }
    /// The length of all holds so far, in nanoseconds. Timeouts leave it out.
    uint64_t held_time();

private:
    bool others_have_stopped(const Thread& self);

    Threads& threads_;
    std::atomic<uint32_t> world_stopped_{0};
    std::atomic<uint32_t> arrivals_{0};  ///< Changes when a thread stops.
    std::atomic<uint32_t> held_{0};      ///< Threads that are waiting for a collection, or have not yet woken from one.
    std::atomic<uint64_t> waking_until_{0};

    std::atomic<uint32_t> holding_{0};
    std::mutex hold_mutex_;  ///< Guards what follows.
    uint64_t hold_began_ = 0;
    uint64_t held_time_ = 0;
};

/// Keeps the world stopped for a scope.
class StoppedWorld {
public:
    explicit StoppedWorld(Safepoints& safepoints) : safepoints_(safepoints) {
        while (!safepoints.stop_world()) continue;
    }
    StoppedWorld(const StoppedWorld&) = delete;
    ~StoppedWorld() { safepoints_.resume_world(); }

private:
    Safepoints& safepoints_;
};

}  // namespace kiln::vm
