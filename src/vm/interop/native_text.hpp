#pragma once

// Strings and `StringBuilder`s in native memory. What is allocated comes from `allocate_foreign`, so that C may free
// it.

#include "vm/interop/conversion.hpp"

namespace kiln::vm::marshal {

void* new_text(std::u16string_view text, TextFormat format);
String* read_text(Thread& thread, const void* text, TextFormat format);
/// Accepts null.
void free_text(void* text, TextFormat format) noexcept;

/// The largest UTF-8 or ANSI size of `length` UTF-16 units, including a NUL.
constexpr size_t max_narrow_size(size_t length) { return 3 * length + 1; }
/// Adds a NUL. `to` has room for `max_narrow_size`.
void write_narrow(std::u16string_view text, char* to, TextFormat format);

inline constexpr size_t short_ascii_size = 256;
/// Copies a string and a NUL into `short_ascii_size` bytes. Gives 0 if it is null, too long or not all ASCII.
int32_t copy_short_ascii(String* text, char* to);

/// Decodes into a `char[]` that has room for one character for each byte. A truncated final sequence is dropped.
void read_ansi_characters(std::string_view bytes, char16_t* to);

/// `ByValTStr`, of `length` units that start as zeros. A long text is cut.
void write_inline_text(Thread& thread, std::u16string_view text, void* to, size_t length, TextFormat format);
String* read_inline_text(Thread& thread, const void* text, size_t length, TextFormat format);

/// Allocates a zeroed buffer for the builder's capacity, a NUL, and one more NUL after that.
void* new_builder_buffer(Thread& thread, Object* builder, TextFormat format);
void write_builder(Thread& thread, Object* builder, void* buffer, TextFormat format);
void read_builder(Thread& thread, const void* buffer, Object* builder, TextFormat format);
/// An empty builder, with room for the text in `buffer` unless that is null.
Object* new_builder(Thread& thread, Type* type, const void* buffer, TextFormat format);

}  // namespace kiln::vm::marshal
