#include "cli/hex.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <kiln/error.hpp>

namespace kiln::cli {
namespace {

void append_group(std::string_view group, std::vector<uint8_t>& bytes) {
    std::string_view digits = group;
    for (std::string_view prefix : {"0x", "0X", "x"}) {
        if (digits.starts_with(prefix)) digits.remove_prefix(prefix.size());
    }
    if (digits.empty() || digits.find_first_not_of("0123456789abcdefABCDEF") != std::string_view::npos) {
        throw Error(fmt::format("`{}` is not hexadecimal", group));
    }
    const bool short_literal = digits.size() == 1 && group.size() > 1;
    if (digits.size() % 2 != 0 && !short_literal) {
        throw Error(fmt::format("`{}` has an odd number of hexadecimal digits", group));
    }
    for (size_t i = 0; i < digits.size(); i += 2) {
        const std::string_view pair = digits.substr(i, 2);
        std::from_chars(pair.data(), pair.data() + pair.size(), bytes.emplace_back(), 16);
    }
}

}  // namespace

std::vector<uint8_t> parse_hex(std::string_view text) {
    constexpr std::string_view separators = " \t\r\n,:-\\{}[]\"\xc2\xa0";  // the last two make a no-break space
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    std::vector<uint8_t> bytes;
    for (size_t start = 0; start < text.size();) {
        const size_t end = std::min(text.find_first_of(separators, start), text.size());
        if (end != start) append_group(text.substr(start, end - start), bytes);
        start = end + 1;
    }
    return bytes;
}

std::string to_hex(std::span<const uint8_t> bytes) {
    std::string text;
    for (const uint8_t byte : bytes) text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    return text;
}

}  // namespace kiln::cli
