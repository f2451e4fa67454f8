#include <cmath>
#include <kiln/control.hpp>

#include "api/runtime_state.hpp"
#include "support/error.hpp"
#include "vm/stopping/call_limits.hpp"

namespace kiln {
namespace {

/// Throws if a limit has been reached.
Deadline deadline_of(const CallLimitOptions& limits) {
    constexpr double longest_time = 1e9;
    const double seconds = detail::time_left(limits).count();
    if (std::isnan(seconds)) fail("the timeout cannot be {} seconds", seconds);
    if (seconds <= 0) throw Interrupted("the call's deadline passed before it began", {"", false}, true);
    return seconds < longest_time ? monotonic_now() + uint64_t(seconds * 1e9) : no_deadline;
}

struct Stop {
    void operator()() const { limit.stop(); }
    vm::CallLimit& limit;
};

}  // namespace

struct CallLimit::State {
    State(vm::Thread& thread, Deadline deadline, const std::stop_token& token)
        : limit(thread, deadline), on_stop(token, Stop{limit}) {}

    vm::CallLimit limit;
    std::stop_callback<Stop> on_stop;
};

CallLimit::CallLimit(const Runtime& runtime, const CallLimitOptions& limits) {
    const vm::Entered entered(runtime.state().runtime());
    state_ = std::make_unique<State>(entered.thread(), deadline_of(limits), limits.stop);
}

CallLimit::~CallLimit() = default;

void CallLimit::stop() { state_->limit.stop(); }

}  // namespace kiln
