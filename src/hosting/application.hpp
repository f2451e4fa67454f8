#pragma once

#include <string>
#include <vector>

namespace kiln::types {
class Loader;
}

// The `deps.json` and `runtimeconfig.json` that `dotnet build` writes beside an assembly.

namespace kiln::hosting {

struct Asset {
    std::string path;     ///< Relative to the folder of the `deps.json`.
    std::string version;  ///< The assembly's and then the file's, which `strverscmp` orders.
};

/// The files that an assembly's `deps.json` gives for this platform.
struct Dependencies {
    std::vector<Asset> managed;
    std::vector<Asset> native;
};

Dependencies dependencies_of(const std::string& assembly);

/// An application's dependencies, resolved as `dotnet` would resolve them.
struct Application {
    /// `path` is absolute. Throws `Error` if the assembly needs a framework that is not installed.
    Application(const std::string& path, const std::string& framework);

    /// Tells the loader where the dependencies are.
    void add_to(types::Loader& loader) const;

    std::string folder;
    /// The folder of the main shared framework, then those of any others, such as ASP.NET Core.
    std::vector<std::string> frameworks;
    /// Full paths from `deps.json`, less the assemblies of which a framework has a copy that is at least as new.
    std::vector<std::string> assemblies;
    std::vector<std::string> native_libraries;
};

}  // namespace kiln::hosting
