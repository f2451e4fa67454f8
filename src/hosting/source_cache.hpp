#pragma once

#include <cstdint>
#include <span>

#include "hosting/sources.hpp"

namespace kiln::hosting {

/// Assemblies for the compiler to see, besides the framework.
struct References {
    /// These are copied beside the result.
    std::vector<std::string> libraries = {};
    /// The reference assembly of the host's classes, if it has any.
    std::span<const uint8_t> host_api = {};
};

/// Compiles with the SDK unless the cache has the result, and returns the assembly's path. The files need not exist.
/// `subject` is what an error calls them.
std::string cached_assembly(const Sources& sources, const std::string& subject, const References& references = {});

/// `kiln::assembly_for`, for source that may use the host's classes.
std::string assembly_for(const std::string& program, std::span<const uint8_t> host_api,
                         Debugging debugging = Debugging::none);

}  // namespace kiln::hosting
