#pragma once

#include <cstdint>

#include "ir/execution.hpp"
#include "os/direct_call.hpp"

// The fast path for calling a Callable from C++. It serves signatures whose arguments all travel in the same registers
// under the C convention and the managed one.

namespace kiln::backend {

/// How many integers, and how many floating-point values, a direct call can pass.
inline constexpr unsigned direct_arguments = 4;

using kiln::DirectResult;

/// As `Backend::enter`, except that the caller makes the `CompiledLink`.
[[gnu::always_inline]] inline DirectResult enter_directly(uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                                                          ir::ThreadState* thread, const void* callable, double w,
                                                          double x, double y, double z) noexcept {
    return call_generated_code(a, b, c, d, thread, callable, w, x, y, z);
}

}  // namespace kiln::backend
