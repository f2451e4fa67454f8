#pragma once

#include <string>
#include <string_view>

namespace kiln::cli {

/// The argument itself, or standard input for `-`.
std::string text_from(const std::string& argument);

/// Whether it names a `.dll` or a `.cs` file.
bool is_program(std::string_view argument);

/// The assembly for a PROGRAM argument. Says what to give instead of a project, a folder or a launcher.
std::string assembly_from(const std::string& program);

}  // namespace kiln::cli
