#include "support/unicode.hpp"

#include <unicode/utf16.h>
#include <unicode/utf8.h>

namespace kiln::unicode {

char32_t take_utf8(std::string_view& text) {
    size_t length = 0;
    UChar32 c = 0;
    U8_NEXT(text.data(), length, text.size(), c);
    text.remove_prefix(length);
    return c < 0 ? invalid : c;
}

char32_t take_utf16(std::u16string_view& text) {
    size_t length = 0;
    char32_t c = 0;
    U16_NEXT(text.data(), length, text.size(), c);
    text.remove_prefix(length);
    return c;
}

void append_utf8(std::string& out, char32_t c) {
    if (c < 0x80) return out.push_back(static_cast<char>(c));
    char bytes[U8_MAX_LENGTH];
    size_t length = 0;
    U8_APPEND_UNSAFE(bytes, length, c);
    out.append(bytes, length);
}

std::u16string to_utf16(std::string_view text) {
    std::u16string result(text.size(), u'\0');
    size_t length = 0;
    for (size_t at = 0; at < text.size();) {
        UChar32 c = 0;
        U8_NEXT_OR_FFFD(text.data(), at, text.size(), c);
        U16_APPEND_UNSAFE(result.data(), length, c);
    }
    result.resize(length);
    return result;
}

std::string to_utf8(std::u16string_view text) {
    std::string result;
    result.reserve(text.size());
    for (size_t at = 0; at < text.size();) {
        char32_t c = 0;
        U16_NEXT_OR_FFFD(text.data(), at, text.size(), c);
        append_utf8(result, c);
    }
    return result;
}

}  // namespace kiln::unicode
