#pragma once

#include <kiln/error.hpp>
#include <string>
#include <utility>
#include <vector>

namespace kiln {

/// The C# compiler refused a source file. `what()` holds its diagnostics.
class CompileError : public Error {
public:
    using Error::Error;
};

/// The folder of the newest .NET 10 shared framework, the one that holds System.Private.CoreLib.dll.
///
/// `location` is that folder or the root of a .NET installation. If it is empty, kiln looks in DOTNET_ROOT, else where
/// `dotnet` would, else in the copy that its own set-up installed.
std::string find_framework(const std::string& location = {});

/// The path of the assembly for `program`. A `.cs` file is first compiled by the .NET SDK, into a cache that is safe to
/// share and to delete (KILN_CACHE, else ~/.cache/kiln). Any other path is taken to be an assembly already.
std::string assembly_for(const std::string& program);

/// The `Options::properties` that `dotnet` would give an assembly: its folder, the `configProperties` of its
/// `runtimeconfig.json`, and the places that its `deps.json` names. `framework` is as for `find_framework`.
std::vector<std::pair<std::string, std::string>> properties_of(const std::string& assembly,
                                                               const std::string& framework = {});

struct RequiredFiles {
    std::vector<std::string> of_program;    ///< Relative to the assembly's folder.
    std::vector<std::string> of_framework;  ///< Full paths.
};

/// The assemblies and native libraries that an assembly depends on, with their symbols, translations and settings.
/// `framework` is as for `find_framework`; `further` names assemblies that it loads only by reflection.
RequiredFiles required_files(const std::string& assembly, const std::string& framework = {},
                             const std::vector<std::string>& further = {});

}  // namespace kiln
