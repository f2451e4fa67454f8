#pragma once

// What the tests ask of the system. unix/ and windows/ implement it.

#include <cstddef>
#include <kiln/abi.hpp>
#include <string>

namespace kiln {

inline constexpr bool is_windows = host_abi == Abi::win64;

/// How `Console.WriteLine` and a stack trace end a line.
inline const std::string newline = is_windows ? "\r\n" : "\n";

size_t count_threads();

/// Descriptors, or the handles that take their place on Windows.
size_t count_handles();

/// The bytes in use on the C library's heap.
size_t allocated_bytes();

bool process_exists(int id);

}  // namespace kiln
