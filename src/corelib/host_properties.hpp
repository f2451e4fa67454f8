#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "vm/options.hpp"

// The properties that `dotnet`'s host gives every program. They take a look at the disk, so they are made on demand.

namespace kiln::corelib {

bool is_host_property(std::string_view name);

/// The options' own properties, and the host's where they lack them, as for a program without a `deps.json`.
std::map<std::string, std::string> all_properties(const vm::Options& options);

/// The value of TRUSTED_PLATFORM_ASSEMBLIES: the first assembly of each name, among `paths` and then in `folders`.
std::string trusted_assemblies(std::span<const std::string> paths, std::span<const std::string> folders);

}  // namespace kiln::corelib
