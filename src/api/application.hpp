#pragma once

#include <string>
#include <vector>

namespace kiln::types {
class Loader;
}

// The `deps.json` and `runtimeconfig.json` that `dotnet build` writes beside an assembly.

namespace kiln::api {

/// The files that an assembly's `deps.json` gives for this platform, as paths relative to its folder.
struct Dependencies {
    std::vector<std::string> managed;
    std::vector<std::string> native;
};

Dependencies dependencies_of(const std::string& assembly);

/// The folders of the shared frameworks that the assembly needs besides `framework`, such as ASP.NET Core's.
std::vector<std::string> further_frameworks(const std::string& assembly, const std::string& framework);

/// Tells the loader where the assembly's dependencies are.
void add_dependencies(types::Loader& loader, const std::string& assembly);

}  // namespace kiln::api
