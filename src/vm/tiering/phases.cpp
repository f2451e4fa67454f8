#include "vm/tiering/phases.hpp"

#include <algorithm>
#include <utility>

#include "os/last_error.hpp"
#include "vm/threads/safepoints.hpp"
#include "vm/threads/thread.hpp"
#include "vm/tiering/engine.hpp"
#include "vm/tiering/method_state.hpp"
#include "vm/tiering/quick_code.hpp"

namespace kiln::vm {

namespace {

constexpr int64_t eager_calls_per_sample = 7;

/// With `backend::cold_calls_per_sample`, this is a cold call every 150 ns. At a lower rate, what the callees do
/// matters more than how they are called.
constexpr uint32_t samples_of_new_phase = 32;
constexpr uint64_t longest_sampling = 20 * nanoseconds_per_millisecond;

/// Each change adds to the profile, so few are needed. The limit is for calls that no profile can make warm.
constexpr uint8_t most_changes = 4;

bool shows_new_phase(CompiledMethod& code, bool ignores_rate) {
    const uint64_t now = monotonic_now();
    if (!ignores_rate && now - code.first_cold_sample > longest_sampling) {
        code.first_cold_sample = now;
        code.cold_samples = 0;
    }
    return ++code.cold_samples == samples_of_new_phase;
}

/// The method that makes the call and those that it is inlined in, any of which may have the outdated profile.
std::vector<Method*> methods_around(const CompiledMethod& code, const void* return_address) {
    std::vector<Method*> methods{code.method};
    const auto offset = static_cast<uint32_t>(static_cast<const std::byte*>(return_address) - code.start());
    const auto call = std::ranges::find(code.return_sites, offset, &backend::CodeSite::offset);
    if (call == code.return_sites.end()) return methods;  // the sampled code has been freed, and its memory reused
    for (uint16_t at = code.sites[call->site].inlinee; at != 0; at = code.sites[code.inlinees[at].call_site].inlinee)
        methods.push_back(static_cast<Method*>(code.inlinees[at].method));
    return methods;
}

void start_new_phase(Runtime& runtime, const void* return_address) {
    const LastErrorGuard keep_error;
    Engine& engine = runtime.engine();
    const StoppedWorld stopped(runtime.safepoints());
    const CompiledMethod* code = engine.code_map().find(return_address);
    if (code == nullptr || code->is_retired) return;
    ++state_of(code->method).changes_of_phase;
    engine.retired_code().retire_own_code(methods_around(*code, return_address));
    engine.code_map().for_each([](const CompiledMethod& each) {
        MethodState& state = state_of(each.method);
        if (each.is_retired && !each.is_quick) state.is_hot = state.bypasses_cache = true;
    });
}

}  // namespace

void sample_cold_call(Thread& thread) {
    const bool is_eager = thread.runtime.options().debug.eager_tiers;
    const void* return_address = std::exchange(thread.cold_call, nullptr);
    if (is_eager) thread.cold_calls_left = eager_calls_per_sample - 1;
    CompiledMethod* code = thread.runtime.engine().code_map().find(return_address);
    if (code == nullptr || code->is_retired) return;
    if (code->is_quick) return sample_quick_code(thread.runtime, *code);
    if (may_change_phase(code->method) && shows_new_phase(*code, is_eager))
        start_new_phase(thread.runtime, return_address);
}

bool may_change_phase(Method* method) { return state_of(method).changes_of_phase < most_changes; }

}  // namespace kiln::vm
