#pragma once

#include <string>

namespace kiln::api {

/// The parts of an installed .NET 10 SDK that compile C#.
struct Sdk {
    std::string dotnet;          ///< The host executable.
    std::string compiler;        ///< csc.dll.
    std::string reference_pack;  ///< Holds `ref/net10.0` and `analyzers`.
};

Sdk find_sdk();

}  // namespace kiln::api
