#pragma once

// For looking at text before it is split into tokens.

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace kiln::assembler {

inline constexpr std::string_view decimal_digits = "0123456789";
inline constexpr std::string_view hexadecimal_digits = "0123456789abcdef";

inline bool is_made_of(std::string_view text, std::string_view characters) {
    return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::find(words.begin(), words.end(), word) != words.end();
}

inline std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r"), text.size()));
    return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

/// Removes the first line from `text`, and returns it without its end.
inline std::string_view take_line(std::string_view& text) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    return line;
}

/// Removes what comes before the first blank from `text`, and returns it. The rest is trimmed.
inline std::string_view take_word(std::string_view& text) {
    text = trimmed(text);
    std::string_view word = text.substr(0, text.find_first_of(" \t"));
    text = trimmed(text.substr(word.size()));
    return word;
}

/// kiln's `L002a`, or RyuJIT's `G_M000_IG02`.
inline bool is_listing_label(std::string_view name) {
    return name.starts_with("G_M") ||
           (name.size() > 4 && name[0] == 'L' && is_made_of(name.substr(1), hexadecimal_digits));
}

}  // namespace kiln::assembler
