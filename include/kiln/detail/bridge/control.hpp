#pragma once

// What <kiln/control.hpp> leaves to the library; see <kiln/detail/bridge.hpp>.

#include <kiln/control.hpp>
#include <kiln/detail/bridge/runtime.hpp>

#undef KILN_THROWER
#define KILN_THROWER throw_runtime_error

// clang-format off
namespace kiln {

KILN_ENTRY(new_limit, std::shared_ptr<CallLimit>, (const Runtime& runtime, std::chrono::duration<double> timeout),
           std::make_shared<CallLimit>(runtime, CallLimitOptions{.timeout = timeout}))
KILN_ENTRY(stop_limit, void, (const std::shared_ptr<CallLimit>& limit), limit->stop())
// clang-format on

#ifdef KILN_SHARED

/// The clock and the stop token are the host's, so they stay here.
struct CallLimit::State {
    struct Stop {
        void operator()() const { detail::remote::stop_limit(remote); }
        const std::shared_ptr<CallLimit>& remote;
    };

    std::shared_ptr<CallLimit> remote;
#ifdef __cpp_lib_jthread
    std::optional<std::stop_callback<Stop>> on_stop;
#endif
};

inline CallLimit::CallLimit(const Runtime& runtime, const CallLimitOptions& limits) : state_(new State) {
    state_->remote = detail::remote::new_limit(runtime, detail::time_left(limits));
#ifdef __cpp_lib_jthread
    state_->on_stop.emplace(limits.stop, State::Stop{state_->remote});
#endif
}
inline CallLimit::~CallLimit() = default;
inline void CallLimit::stop() { detail::remote::stop_limit(state_->remote); }

#endif

}  // namespace kiln
