#pragma once

#include <string_view>

namespace kiln::vm {

/// The `Native::owner` of every internal call outside CoreLib. No type or library can have this name.
inline constexpr std::string_view host_members = "<host members>";

}  // namespace kiln::vm
