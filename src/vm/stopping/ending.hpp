#pragma once

#include <atomic>

#include "vm/threads/thread.hpp"

namespace kiln::vm {

/// Shuts down the program in an embedded runtime, for `Environment.Exit` or because the runtime is being destroyed.
/// These steps share one `Options::cleanup_time`:
///
/// 1. The host's calls in progress are aborted.
/// 2. The `ProcessExit` handlers run on their own thread. As on `dotnet`, the script's threads are still running, so a
///    handler can wait for one that writes a log.
/// 3. When the handlers have finished, or used four fifths of the time, the script's threads are aborted.
/// 4. When those have unwound, the script's `SafeHandle`s are released.
class Ending {
public:
    explicit Ending(Runtime& runtime) : runtime_(runtime) {}

    /// Returns after step 3, with the abort pending. `FailFast` leaves out steps 2 and 4.
    void exit(Thread& thread, bool is_orderly);

    /// For a host call that `exit` aborted: waits for the remaining steps. False if clean-up was cut short.
    bool wait_for_exit(Thread& thread);

    /// Runs steps 1 to 3 and waits for them, from a thread outside the runtime. `shut_down` does step 4.
    void close();

    Deadline deadline() const { return deadline_.load(); }
    void note_cut() { was_cut_ = true; }
    bool was_cut() const { return was_cut_; }

private:
    void begin(Abort reason, const Thread* caller);
    bool start_worker(void (*body)(Thread&, void*), bool runs_handlers);
    void run_handlers(Thread& thread);
    void finish_exit(Thread& thread);
    void stop_program(Abort reason);
    bool program_has_stopped();

    Runtime& runtime_;
    std::atomic<Deadline> deadline_{0};
    std::atomic<bool> is_ending_{false};   ///< One `exit` or `close` at a time.
    std::atomic<bool> is_exiting_{false};  ///< The shutdown is an `exit`, not a `close`.
    bool is_orderly_ = false;
    std::atomic<bool> runs_handlers_{false};
    std::atomic<bool> program_was_told_{false};
    std::atomic<bool> was_cut_{false};
};

}  // namespace kiln::vm
