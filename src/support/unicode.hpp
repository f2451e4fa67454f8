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

}  // namespace kiln::unicode
