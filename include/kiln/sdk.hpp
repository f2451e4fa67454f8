#pragma once

#include <cstdint>
#include <kiln/detail/linkage.hpp>
#include <kiln/error.hpp>
#include <string>
#include <utility>
#include <vector>

namespace kiln {

/// An error or a warning from the C# compiler.
struct Diagnostic {
    enum class Severity : uint8_t { warning, error };

    Severity severity = Severity::error;
    std::string id = {};  ///< "CS0103".
    std::string message = {};
    std::string file = {};  ///< Empty if it concerns no one file.
    /// These count from 1, and are 0 without a file. A column counts UTF-16 code units, and the end is exclusive.
    int line = 0, column = 0, end_line = 0, end_column = 0;

    /// As the compiler prints it: "Rules.cs(3,14): error CS0103: The name 'x' does not exist in the current context".
    std::string text() const;
};

/// The C# compiler refused the source. `what()` lists the errors.
class CompileError : public Error {
public:
    explicit CompileError(const std::string& message, std::vector<Diagnostic> diagnostics = {})
        : Error(message), diagnostics_(std::move(diagnostics)) {}

    /// The errors, and then any warnings.
    const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

private:
    std::vector<Diagnostic> diagnostics_;
};

/// The folder of the newest .NET 10 shared framework, the one that holds System.Private.CoreLib.dll.
///
/// `location` is that folder or the root of a .NET installation. If it is empty, kiln looks in DOTNET_ROOT, else where
/// `dotnet` would, else in the copy that its own set-up installed.
std::string find_framework(const std::string& location = {});

/// The path of the assembly for `program`. A `.cs` file, or a folder of them, is first compiled by the .NET SDK, into a
/// cache that is safe to share and to delete (KILN_CACHE, else ~/.cache/kiln). The SDK builds a project file in its
/// usual place. Any other path is taken to be an assembly already.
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

struct CompilerFiles {
    std::vector<std::string> of_compiler;   ///< Full paths, to be copied into one folder.
    std::vector<std::string> of_framework;  ///< Full paths: the whole class library, since a script may use any of it.
};

/// The files that `Runtime::compile` needs. `framework` is as for `find_framework`.
CompilerFiles compiler_files(const std::string& framework = {});

/// The paths of the licence and the third-party notices that came with a framework.
std::vector<std::string> framework_notices(const std::string& framework = {});

}  // namespace kiln

#ifdef KILN_SHARED
#include <kiln/runtime.hpp>
#endif
