#pragma once

#include <chrono>
#include <kiln/runtime.hpp>
#include <memory>
#include <stop_token>

// Limits on single calls; docs/control.md is the manual.

namespace kiln {

/// The first of these to be reached ends the call.
struct CallLimitOptions {
    /// From when the `CallLimit` is made.
    std::chrono::duration<double> timeout = std::chrono::duration<double>::max();
    std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
    std::stop_token stop = {};
};

/// Limits the calls that this thread or fiber makes into one runtime while the object exists. When a limit is reached
/// they throw `Interrupted`. All other calls carry on, even the one whose host function made this.
///
/// Destroy it on the thread or fiber that made it. It may outlive its runtime.
class CallLimit {
public:
    /// Throws `Interrupted` if a limit has already been reached.
    explicit CallLimit(const Runtime& runtime, const CallLimitOptions& limits = {});
    CallLimit(const CallLimit&) = delete;
    CallLimit& operator=(const CallLimit&) = delete;
    ~CallLimit();

    /// Has the effect of a request through `CallLimitOptions::stop`. Any thread may call it.
    void stop();

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace kiln
