#pragma once

#include <string>
#include <vector>

// What it takes to run a copy of this program on another machine.

namespace kiln {

/// The paths of the loaded libraries that are not part of the system, and so must be copied.
std::vector<std::string> libraries_to_pack();

/// The path as it must be typed into the system's shell.
std::string shell_word(const std::string& path);

}  // namespace kiln
