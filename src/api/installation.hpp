#pragma once

#include <string>
#include <vector>

namespace kiln::api {

/// The parts of an installed .NET 10 SDK that compile C#.
struct Sdk {
    std::string dotnet;          ///< The host executable.
    std::string compiler;        ///< csc.dll.
    std::string reference_pack;  ///< Holds `ref/net10.0` and `analyzers`.
};

Sdk find_sdk();

/// The folder of another shared framework, such as "Microsoft.AspNetCore.App", in the same installation as `framework`.
std::string find_sibling_framework(const std::string& framework, const std::string& name);

/// The paths of the `deps.json` files in a framework's folder: one, or any number where `kiln pack` wrote it.
std::vector<std::string> manifests_in(const std::string& framework);

}  // namespace kiln::api
