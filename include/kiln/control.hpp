#pragma once

#include <chrono>
#include <kiln/runtime.hpp>
#include <memory>
#include <version>

#ifdef __cpp_lib_jthread
#include <stop_token>
#endif

// Limits on single calls; docs/control.md is the manual.

namespace kiln {

/// The first of these to be reached ends the call.
struct CallLimitOptions {
    /// From when the `CallLimit` is made.
    std::chrono::duration<double> timeout = (std::chrono::duration<double>::max)();
    std::chrono::steady_clock::time_point deadline = (std::chrono::steady_clock::time_point::max)();
#ifdef __cpp_lib_jthread
    std::stop_token stop = {};
#endif
};

namespace detail {

/// Throws if a stop has been requested.
inline std::chrono::duration<double> time_left(const CallLimitOptions& limits) {
    using Clock = std::chrono::steady_clock;
    using Seconds = std::chrono::duration<double>;
#ifdef __cpp_lib_jthread
    if (limits.stop.stop_requested()) throw Interrupted("the call was stopped before it began");
#endif
    if (limits.deadline == (Clock::time_point::max)()) return limits.timeout;
    const Seconds left = Seconds(limits.deadline.time_since_epoch()) - Clock::now().time_since_epoch();
    return left < limits.timeout ? left : limits.timeout;
}

}  // namespace detail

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

#ifdef KILN_SHARED
#include <kiln/detail/bridge/control.hpp>
#endif
