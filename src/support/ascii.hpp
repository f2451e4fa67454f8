#pragma once

#include <algorithm>
#include <string_view>

namespace kiln {

/// Only A to Z count as having two cases, whatever the locale.
constexpr bool equal_ignoring_ascii_case(std::string_view a, std::string_view b) {
    constexpr auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
    return std::ranges::equal(a, b, {}, lower, lower);
}

}  // namespace kiln
