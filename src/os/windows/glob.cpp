#include "os/glob.hpp"

#include <string_view>

namespace kiln {

namespace {

/// Takes one element other than `*` from the pattern, and says whether it matches.
bool take_element(std::string_view& pattern, unsigned char c) {
    const size_t first = pattern.starts_with("[!") || pattern.starts_with("[^") ? 2 : 1;
    const size_t close = pattern[0] == '[' ? pattern.find(']', first + 1) : std::string_view::npos;
    if (close == std::string_view::npos) {
        const size_t length = pattern[0] == '\\' && pattern.size() > 1 ? 2 : 1;
        const bool matches = pattern[0] == '?' || static_cast<unsigned char>(pattern[length - 1]) == c;
        pattern.remove_prefix(length);
        return matches;
    }
    bool is_listed = false;
    for (size_t i = first; i < close; ++i) {
        const auto low = static_cast<unsigned char>(pattern[i]);
        if (i + 2 < close && pattern[i + 1] == '-') i += 2;
        is_listed |= low <= c && c <= static_cast<unsigned char>(pattern[i]);
    }
    pattern.remove_prefix(close + 1);
    return is_listed == (first == 1);
}

}  // namespace

/// The system's own matcher ignores case, and has no sets.
bool matches_glob(const std::string& pattern, const std::string& text) {
    std::string_view rest = pattern, after_star;
    size_t star_end = std::string::npos;
    for (size_t position = 0; position < text.size();) {
        if (rest.starts_with('*')) {
            after_star = rest = rest.substr(1);
            star_end = position;
        } else if (!rest.empty() && take_element(rest, text[position])) {
            ++position;
        } else if (star_end == std::string::npos) {
            return false;
        } else {
            rest = after_star;
            position = ++star_end;
        }
    }
    return rest.find_first_not_of('*') == std::string_view::npos;
}

}  // namespace kiln
