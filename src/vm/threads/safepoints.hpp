#pragma once

#include <atomic>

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

    /// Waits for the world to resume. For a thread that has just become running again and found a safepoint request.
    void wait_for_world(Thread& thread, uintptr_t stopped_stack);

private:
    bool others_have_stopped(const Thread& self);

    Threads& threads_;
    std::atomic<uint32_t> world_stopped_{0};
    std::atomic<uint32_t> arrivals_{0};  ///< Changes when a thread stops.
    std::atomic<uint32_t> held_{0};      ///< Threads that are waiting for a collection, or have not yet woken from one.
    std::atomic<uint64_t> waking_until_{0};
};

}  // namespace kiln::vm
