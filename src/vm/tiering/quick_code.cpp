#include "vm/tiering/quick_code.hpp"

#include "backend/stubs.hpp"
#include "vm/threads/thread.hpp"
#include "vm/tiering/engine.hpp"
#include "vm/tiering/marked_code.hpp"
#include "vm/tiering/method_state.hpp"

namespace kiln::vm {

namespace {

/// With `backend::cold_calls_per_sample`, these are enough calls to pay for inlining them.
constexpr uint32_t samples_of_hot_code = 64;

/// A method that is called this often while it waits for the compiler has already shown that it is hot.
constexpr uint32_t calls_of_hot_method = 4000;

}  // namespace

bool starts_with_quick_code(Runtime& runtime, Method* method, const interp::Code& code) {
    const MethodState& state = state_of(method);
    // A frame cannot leave quick code, so a loop could stay in it for ever.
    const bool has_loop = !state.loops.stays_in_frame.empty();
    if (has_loop || state.is_hot || translation_of(code) != nullptr || marks_of(code) != nullptr) return false;
    // Tests need both kinds of code for methods that are called only a few times.
    if (runtime.options().debug.eager_tiers) return method->token().value % 2 == 0;
    return runtime.options().tier == Tier::automatic && interp::call_count(code) < calls_of_hot_method;
}

void note_counted_entry(Thread& thread) {
    thread.cold_calls_left = backend::cold_calls_per_sample - 1;
    // That poll may have been skipped, and this be the interpreter's.
    if (thread.top != nullptr && thread.top->kind == ir::Link::Kind::compiled)
        thread.cold_call = reinterpret_cast<const void*>(thread.exit.stack[-1]);
}

void sample_quick_code(Runtime& runtime, CompiledMethod& code) {
    if (++code.cold_samples != (runtime.options().debug.eager_tiers ? 1 : samples_of_hot_code)) return;
    state_of(code.method).is_hot = true;
    unlink(code);
}

}  // namespace kiln::vm
