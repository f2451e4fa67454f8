#pragma once

#include <string>
#include <string_view>

/// UTF-8 and UTF-16, by ICU's inline macros. Its library would take longer to load than a runtime does to start.
namespace kiln::unicode {

constexpr char32_t invalid = ~char32_t{0};

/// Removes the first code point of `text`, which is not empty. For an ill-formed sequence it gives `invalid`.
char32_t take_utf8(std::string_view& text);
/// The same; an unpaired surrogate stands for itself.
char32_t take_utf16(std::u16string_view& text);

void append_utf8(std::string& out, char32_t c);

/// These put U+FFFD in place of what is ill-formed, as .NET does.
std::u16string to_utf16(std::string_view text);
std::string to_utf8(std::u16string_view text);

// Conversion into a buffer, in two steps.

/// The length of `text` in UTF-16, if it is well-formed.
size_t utf16_length(std::string_view text);
/// Writes at most `utf16_length` units. False if the text is ill-formed; use `to_utf16` then.
bool write_utf16(std::string_view text, char16_t* out);

/// The size of what `to_utf8` gives, and `write_utf8` writes.
size_t utf8_size(std::u16string_view text);
void write_utf8(std::u16string_view text, char* out);

}  // namespace kiln::unicode
