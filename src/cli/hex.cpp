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

constexpr std::string_view hex_digits = "0123456789abcdefABCDEF";
constexpr size_t npos = std::string_view::npos;

/// The length of the address that starts a line of a dump, or 0: `0x1000 <f+4>:`, `00000010  48 89`, `000010 48`.
size_t address_length(std::string_view line, size_t earlier_length) {
    const size_t first = line.starts_with("0x") ? 2 : 0;
    const size_t end = std::min(line.find_first_not_of(hex_digits, first), line.size());
    std::string_view rest = line.substr(end);
    if (end == first) return 0;
    if (rest.starts_with(" <") && rest.find(">:") != npos) return end + rest.find(">:") + 2;
    if (rest.starts_with(":\t") || (rest.starts_with(": ") && (end > 2 || rest.find(':', 1) == npos))) return end + 1;
    if (end == earlier_length) return end;
    const size_t gap = rest.find_first_not_of(' ');
    const bool byte_follows =
        gap != npos && gap > 0 && std::min(rest.find_first_not_of(hex_digits, gap), rest.size()) == gap + 2;
    if (!byte_follows && gap == 1 && (end == 6 || end == 7) && line.starts_with("000000")) {
        throw Error("this dump shows words, whose bytes are in another order: use `hexdump -C`, `od -tx1` or `xxd`");
    }
    return byte_follows && ((end >= 8 && gap >= 2) || (end >= 6 && line.starts_with("0000"))) ? end : 0;
}

/// What follows the address, less the characters or the instruction that a dump shows beside the bytes.
std::string_view dumped_bytes(std::string_view rest) {
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
    if (rest.starts_with("0x")) return rest;
    const size_t text = rest.find_first_not_of("0123456789abcdefABCDEF ");
    const bool framed = text != npos && (rest[text] == '|' || rest[text] == '>') && rest.find(' ') == 2;
    if (framed && rest.ends_with(rest[text] == '|' ? '|' : '<')) return rest.substr(0, text);
    const size_t gap = rest.find("  ");
    constexpr size_t eight_bytes = 23;  // some dumps leave a gap in the middle
    const bool halves =
        gap == eight_bytes && rest.find_first_not_of(' ', gap) == gap + 2 && rest.find(' ', gap + 2) == gap + 4;
    return rest.substr(0, std::min(halves ? rest.find("  ", gap + 2) : gap, rest.find('\t')));
}

void append_line(std::string_view line, bool is_dump, std::vector<uint8_t>& bytes) {
    constexpr std::string_view separators = " \t,:-\\{}[]\"\xc2\xa0";  // the last two make a no-break space
    for (size_t start = 0; start < line.size();) {
        const size_t end = std::min(line.find_first_of(separators, start), line.size());
        const auto before = static_cast<ptrdiff_t>(bytes.size());
        if (end != start) append_group(line.substr(start, end - start), bytes);
        // A debugger shows a word as a number, whose low byte comes first in memory.
        if (is_dump && line.substr(start).starts_with("0x")) std::reverse(bytes.begin() + before, bytes.end());
        start = end + 1;
    }
}

}  // namespace

std::vector<uint8_t> parse_hex(std::string_view text) {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    std::vector<uint8_t> bytes;
    size_t address = 0;
    while (!text.empty()) {
        std::string_view line = text.substr(0, text.find_first_of("\r\n"));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
        if (line.empty()) continue;
        address = address_length(line, address >= 6 ? address : 0);
        append_line(address == 0 ? line : dumped_bytes(line.substr(address)), address != 0, bytes);
    }
    return bytes;
}

std::string to_hex(std::span<const uint8_t> bytes) {
    std::string text;
    for (const uint8_t byte : bytes) text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    return text;
}

}  // namespace kiln::cli
