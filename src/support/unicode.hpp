#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// UTF-8 and UTF-16.
namespace kiln::unicode {

constexpr char32_t invalid = ~char32_t{0};

constexpr bool is_surrogate(char32_t c) { return c >= 0xD800 && c <= 0xDFFF; }
constexpr bool is_surrogate_pair(char16_t high, char16_t low) { return high >> 10 == 0x36 && low >> 10 == 0x37; }
constexpr char32_t join_surrogates(char16_t high, char16_t low) {
    return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

inline void append_utf8(std::string& out, char32_t c) {
    constexpr uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    int tail = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
    out += static_cast<char>(leads[tail] | c >> 6 * tail);
    while (tail-- > 0) out += static_cast<char>(0x80 | (c >> 6 * tail & 0x3F));
}

/// Removes the first code point of `text`, which is not empty. If that is ill-formed, removes one byte and returns
/// `invalid`.
constexpr char32_t take_utf8(std::string_view& text) {
    constexpr char32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    uint8_t lead = text[0];
    text.remove_prefix(1);
    if (lead < 0x80) return lead;
    size_t tail = (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0);
    if (tail == 0 || lead > 0xF4 || tail > text.size()) return invalid;
    char32_t c = lead & 0x3F >> tail;
    for (uint8_t byte : text.substr(0, tail)) {
        if (byte >> 6 != 2) return invalid;
        c = c << 6 | (byte & 0x3F);
    }
    if (c < smallest[tail] || c > 0x10FFFF || is_surrogate(c)) return invalid;
    text.remove_prefix(tail);
    return c;
}

/// These put U+FFFD in place of what is ill-formed.
std::u16string to_utf16(std::string_view text);
std::string to_utf8(std::u16string_view text);

}  // namespace kiln::unicode
