#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hosting/sources.hpp"

// The C# libraries of dotnet/, whose sources are part of kiln. Each is compiled into the cache when it is first needed,
// so a host has no further files to ship or to find.

namespace kiln::hosting {

/// `name` is the assembly's, such as "Kiln.Harness".
Sources built_in_sources(std::string_view name);
/// The path of the assembly. Compiling it needs the SDK.
std::string built_in_library(std::string_view name);

/// The names of those that this C# refers to: usually none, which costs only a search of the text.
std::vector<std::string_view> built_in_libraries_named_in(const Sources& sources);
/// Their paths.
std::vector<std::string> built_in_references(const Sources& sources);

}  // namespace kiln::hosting
