#pragma once

#include <string>
#include <string_view>

namespace kiln::cli {

/// The argument itself, or standard input for `-`.
std::string text_from(const std::string& argument);

inline constexpr char program_help[] = "A .dll, a .cs file, a folder of them, or a .csproj";

/// Whether it names a `.dll`, a `.cs` file or a `.csproj`.
bool is_program(std::string_view argument);

/// The assembly for a PROGRAM argument. Says what to give instead of a solution or a launcher.
std::string assembly_from(const std::string& program, bool is_for_debugging = false);

}  // namespace kiln::cli
