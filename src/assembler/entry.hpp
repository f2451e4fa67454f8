#pragma once

#include <string_view>

#include "assembler/layout.hpp"

namespace kiln::assembler {

/// The offset of the function called `name`, or with no name, of the only one that the program offers. A C++ name may
/// be mangled, or not, or lack its parameters. Throws `Error` if there is none, or several.
size_t find_entry(const Program& program, const Layout& layout, std::string_view name);

}  // namespace kiln::assembler
