#pragma once

#include <atomic>

#include "vm/threads/thread.hpp"

namespace kiln::vm {

/// Stops the world: brings every other thread of a runtime to a safepoint, and holds it there.
class Safepoints {
public:
    explicit Safepoints(Threads& threads);

    /// For a running thread. False if another one was stopping the world; this one has then waited for it to resume.
    bool stop_world();
    void resume_world();
    bool is_world_stopped() const { return world_stopped_.load() != 0; }

    /// For a thread that has just become running again, and found itself summoned.
    void wait_for_world(Thread& thread, uintptr_t stopped_stack);

private:
    bool others_have_stopped(const Thread& self);

    Threads& threads_;
    std::atomic<uint32_t> world_stopped_{0};
    std::atomic<uint32_t> arrivals_{0};  ///< Changes when a thread stops.
    std::atomic<uint32_t> held_{0};      ///< The threads that wait for a collection, or have yet to see its end.
    std::atomic<uint64_t> waking_until_{0};
};

}  // namespace kiln::vm
