#pragma once

#include <string>

namespace kiln {

/// The content of an executable or a shared library, without its symbol table and debugging information. Anything else
/// is returned as it is.
std::string stripped(std::string file);

}  // namespace kiln
