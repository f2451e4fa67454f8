#pragma once

// The forms in which this system's C libraries exchange memory and text with their callers.

#include <cstddef>
#include <string>
#include <string_view>

namespace kiln {

/// Zeroed memory that the other side may free, from `CoTaskMemAlloc` on Windows and `malloc` elsewhere. Throws
/// `std::bad_alloc`.
void* allocate_foreign(size_t size);
/// Accepts null.
void free_foreign(void* memory) noexcept;

/// A BSTR: a copy of the bytes, after their count and before a wide NUL. Throws `std::bad_alloc`.
void* allocate_counted_text(std::string_view bytes);
/// Accepts null.
void free_counted_text(void* text) noexcept;

// "ANSI" text is in the process's code page on Windows, and UTF-8 elsewhere. A UTF-16 unit takes at most three bytes.

bool ansi_is_utf8();
std::string to_ansi(std::u16string_view text);
std::u16string from_ansi(std::string_view text);

}  // namespace kiln
