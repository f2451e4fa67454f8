#pragma once

#include <cstddef>

namespace kiln {

/// Zeroes the stack just below the caller.
template <size_t size>
[[gnu::noinline, gnu::no_sanitize("address")]] void clear_stack() {
    char bytes[size] = {};
    __asm__ volatile("" : : "r"(bytes) : "memory");
}

}  // namespace kiln
