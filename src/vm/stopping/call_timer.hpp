#pragma once

#include <atomic>
#include <unordered_map>

#include "os/thread.hpp"

namespace kiln::vm {

class Threads;

/// Implements `call_timeout`: interrupts host calls that last too long. Calls never read a clock. Instead a watchdog
/// thread samples each thread's call counter, and sleeps while the runtime is idle.
class CallTimer {
public:
    CallTimer(Threads& threads, uint64_t timeout_nanoseconds);
    ~CallTimer() { stop(); }

    /// Called when a call begins on a thread with a safepoint request. The timer sets one on every host thread before
    /// it sleeps.
    void wake();
    void stop();

private:
    enum State : uint32_t { watching, asleep, stopped };

    struct Call {
        uint32_t number;
        Deadline due;
        uint64_t held_time;  ///< `Safepoints::held_time`, when `due` was last set
    };

    void run();
    void step(uint32_t state);
    Deadline check_calls();
    bool summon_idle_threads();

    Threads& threads_;
    const uint64_t timeout_;
    std::atomic<uint32_t> state_{watching};
    std::unordered_map<uint32_t, Call> calls_;  ///< Each host thread's latest call, by the thread's serial.
    OsThread thread_;
};

}  // namespace kiln::vm
