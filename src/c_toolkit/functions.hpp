#pragma once

#include <string_view>

namespace kiln::c {

/// The function of <kiln/toolkit.h> or <kiln/error.h> that has this name, or null. A program that links kiln statically
/// exports none of them.
const void* find_toolkit_function(std::string_view name);

}  // namespace kiln::c
