#pragma once

#include <string_view>
#include <vector>

namespace kiln {

/// The process's "name=value" entries, valid until it changes them.
std::vector<std::string_view> environment_entries();

}  // namespace kiln
