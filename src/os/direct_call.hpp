#pragma once

#include <cstdint>

namespace kiln {

/// A `float` is in the low half of its `double`, here and in the arguments.
struct DirectResult {
    uint64_t integer;
    double floating;
};

/// Goes from the system's C convention into generated code, and back. It exists on x86-64 and AArch64.
///
/// Calls the address stored at `callable` by the managed convention, and returns the first result of each kind. The
/// code may return with only the frame pointer intact, as it does after an exception.
DirectResult call_generated_code(uint64_t, uint64_t, uint64_t, uint64_t, void* thread, const void* callable, double,
                                 double, double, double) noexcept __asm__("kiln_call_generated_code");

}  // namespace kiln
