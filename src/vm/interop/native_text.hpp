#pragma once

// Strings and `StringBuilder`s in native memory. What is allocated comes from `malloc`, so that C may free it.

#include "vm/interop/conversion.hpp"

namespace kiln::vm::marshal {

/// Never null.
void* allocate_zeroed(size_t size);

void* new_text(std::u16string_view text, TextFormat format);
String* read_text(Thread& thread, const void* text, TextFormat format);
/// Accepts null.
void free_text(void* text, TextFormat format) noexcept;

/// The most bytes that that many UTF-16 units take as UTF-8, with a NUL.
constexpr size_t max_utf8_size(size_t length) { return 3 * length + 1; }
/// Gives the size without the NUL that it adds. `to` has room for `max_utf8_size`.
size_t write_utf8(std::u16string_view text, char* to);

/// For a `char[]` with room for a character a byte. A sequence that the end cuts short is left out.
void read_utf8_characters(std::string_view bytes, char16_t* to);

/// `ByValTStr`, of `length` units that start as zeros. A long text is cut.
void write_inline_text(Thread& thread, std::u16string_view text, void* to, size_t length, TextFormat format);
String* read_inline_text(Thread& thread, const void* text, size_t length, TextFormat format);

/// Zeros, with room for the builder's capacity and a NUL, and one more NUL after that.
void* new_builder_buffer(Thread& thread, Object* builder, TextFormat format);
void write_builder(Thread& thread, Object* builder, void* buffer, TextFormat format);
void read_builder(Thread& thread, const void* buffer, Object* builder, TextFormat format);
/// An empty builder, with room for the text in `buffer` unless that is null.
Object* new_builder(Thread& thread, Type* type, const void* buffer, TextFormat format);

}  // namespace kiln::vm::marshal
