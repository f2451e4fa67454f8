#pragma once

#include <string>
#include <string_view>
#include <vector>

// The version of .NET that kiln runs, and how it chooses among the installed ones.

namespace kiln::hosting {

inline constexpr int major_version = 10;
inline constexpr std::string_view target_framework = "net10.0";
/// What the SDK defines for that target.
inline constexpr std::string_view target_symbols =
    "NET;NETCOREAPP;NET10_0;NET10_0_OR_GREATER;NET9_0_OR_GREATER;NET8_0_OR_GREATER;NET7_0_OR_GREATER;"
    "NET6_0_OR_GREATER;NET5_0_OR_GREATER";

/// Compares numbers by value, and all else by letter.
bool is_later_version(std::string_view version, std::string_view other);

/// The parts of an installed SDK that compile C#.
struct Sdk {
    std::string dotnet;          ///< The host executable.
    std::string compiler;        ///< csc.dll.
    std::string reference_pack;  ///< Holds `ref` and `analyzers`.

    /// The folder of the class library's source generators.
    std::string generators() const { return reference_pack + "/analyzers/dotnet/cs"; }
};

Sdk find_sdk();

/// The assemblies of the C# compiler as a library.
inline constexpr const char* roslyn_assemblies[] = {"Microsoft.CodeAnalysis.dll", "Microsoft.CodeAnalysis.CSharp.dll"};

struct RoslynFolders {
    bool operator==(const RoslynFolders&) const = default;

    std::string assemblies;
    std::string generators;
};

/// In `folder` if that is given, else in the framework's folder "compiler" if there is one, else in the SDK.
RoslynFolders find_roslyn(const std::string& framework, const std::string& folder = {});

/// The library hostfxr in the installation that has the SDK folder `sdk`; empty if there is none.
std::string find_host_resolver(const std::string& sdk);

/// The folder of another shared framework, such as "Microsoft.AspNetCore.App", in the same installation as `framework`.
std::string find_sibling_framework(const std::string& framework, const std::string& name);

/// The paths of the `deps.json` files in a framework's folder: one, or any number where `kiln pack` wrote it.
std::vector<std::string> manifests_in(const std::string& framework);

}  // namespace kiln::hosting
