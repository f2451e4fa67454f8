#pragma once

#include <string>

namespace kiln {

/// As in a shell: `*`, `?` and `[a-z]`, but with nothing special about dots or slashes.
bool matches_glob(const std::string& pattern, const std::string& text);

}  // namespace kiln
