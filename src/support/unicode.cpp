#include "support/unicode.hpp"

namespace kiln::unicode {

namespace {
constexpr char16_t replacement = 0xFFFD;
}

std::u16string to_utf16(std::string_view text) {
    std::u16string result;
    result.reserve(text.size());
    while (!text.empty()) {
        char32_t c = take_utf8(text);
        if (c == invalid || c < 0x10000) {
            result += c == invalid ? replacement : static_cast<char16_t>(c);
        } else {
            result += static_cast<char16_t>(0xD800 + ((c - 0x10000) >> 10));
            result += static_cast<char16_t>(0xDC00 + (c & 0x3FF));
        }
    }
    return result;
}

std::string to_utf8(std::u16string_view text) {
    std::string result;
    result.reserve(text.size());
    for (size_t i = 0; i < text.size(); ++i) {
        char32_t c = text[i];
        if (i + 1 < text.size() && is_surrogate_pair(text[i], text[i + 1])) {
            c = join_surrogates(text[i], text[i + 1]);
            ++i;
        }
        append_utf8(result, is_surrogate(c) ? replacement : c);
    }
    return result;
}

}  // namespace kiln::unicode
