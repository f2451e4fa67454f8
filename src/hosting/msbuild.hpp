#pragma once

#include <optional>

#include "hosting/installation.hpp"
#include "hosting/snapshot.hpp"

// Builds with `dotnet build`, which only projects and packages need.

namespace kiln::hosting {

/// Builds the Release configuration, and returns the assembly's path. Throws `CompileError`.
std::string build_project(const std::string& project, bool is_debug_build);

/// Builds source whose `#:` lines need a project, into the folder `output`. Returns what the build printed if it fails.
std::optional<std::string> build_as_project(const Sources& sources, const Snapshot& snapshot, const Sdk& sdk,
                                            const std::string& output, bool is_library);

}  // namespace kiln::hosting
