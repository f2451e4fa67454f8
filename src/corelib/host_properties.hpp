#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "vm/options.hpp"

// Whether this is one of the properties that `dotnet`'s host gives every program. They need disk access, so they are
// computed on demand.

namespace kiln::corelib {

bool is_host_property(std::string_view name);

/// The properties in `options`, plus the host's defaults for those it lacks, as for a program without a `deps.json`.
std::map<std::string, std::string> all_properties(const vm::Options& options);

/// The value of TRUSTED_PLATFORM_ASSEMBLIES: the first assembly of each name, among `paths` and then in `folders`.
std::string trusted_assemblies(std::span<const std::string> paths, std::span<const std::string> folders);

/// Whether a file of this name is a DLL, and not one of the native ones that the framework has on Windows.
bool may_be_assembly(std::string_view file_name);

}  // namespace kiln::corelib
