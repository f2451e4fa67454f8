#pragma once

#include <atomic>
#include <unordered_map>

#include "os/thread.hpp"

namespace kiln::vm {

class Threads;

/// Interrupts host calls that last too long. Calls read no clock: a thread of its own watches their numbers instead,
/// and sleeps while the runtime is idle.
class CallTimer {
public:
    CallTimer(Threads& threads, uint64_t timeout_nanoseconds);
    ~CallTimer() { stop(); }

    /// A call has begun on a thread that was summoned, as all are before the timer sleeps.
    void wake();
    void stop();

private:
    enum State : uint32_t { watching, asleep, stopped };

    struct Call {
        uint32_t number;
        Deadline due;
    };

    void run();
    void step(uint32_t state);
    Deadline check_calls();
    bool summon_idle_threads();

    Threads& threads_;
    const uint64_t timeout_;
    std::atomic<uint32_t> state_{watching};
    std::unordered_map<uint32_t, Call> calls_;  ///< The latest of each host thread, by its serial.
    OsThread thread_;
};

}  // namespace kiln::vm
