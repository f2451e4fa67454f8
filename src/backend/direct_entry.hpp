#pragma once

#include <cstdint>

#include "ir/execution.hpp"

// The fast path for calling a Callable from C++. It serves signatures whose arguments all travel in the same registers
// under the C convention and the managed one.

namespace kiln::backend {

#if defined(__x86_64__)
inline constexpr bool has_direct_entry = true;
#else
inline constexpr bool has_direct_entry = false;
#endif

/// How many integers, and how many floating-point values, a direct call can pass.
inline constexpr unsigned direct_arguments = 4;

/// A `float` is in the low half of its `double`, here and in the arguments.
struct DirectResult {
    uint64_t integer;
    double floating;
};

/// As `Backend::enter`, except that the caller makes the `CompiledLink`.
DirectResult enter_directly(uint64_t, uint64_t, uint64_t, uint64_t, ir::ThreadState* thread, const void* callable,
                            double, double, double, double) noexcept __asm__("kiln_enter_directly");

}  // namespace kiln::backend
