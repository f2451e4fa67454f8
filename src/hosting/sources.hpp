#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "hosting/file_directives.hpp"

// The C# of one assembly, and how it is compiled, whichever compiler does that.

namespace kiln::hosting {

struct SourceFile {
    std::string path;
    std::string bytes;  ///< As they were saved. The compiler decodes them.
};

enum class Debugging : uint8_t {
    none,
    optimized,  ///< Defines `DEBUG` and keeps the locals, but optimises.
    full,       ///< As the Debug configuration.
};

/// How a runtime with these `Options` compiles source.
Debugging debugging_for(bool is_debuggable, const std::vector<std::pair<std::string, std::string>>& properties);

struct Sources {
    /// Reads their `#:` lines, and throws `CompileError` for one that cannot be honoured.
    Sources(std::string assembly_name, std::vector<SourceFile> source_files);

    /// Those of `csc`, apart from the inputs and outputs.
    std::vector<std::string> compiler_options() const;
    /// The file names of the source generators that the text may need.
    std::vector<std::string> generators() const;
    /// Whether any file has this ASCII text, in UTF-8 or UTF-16.
    bool mention(std::string_view word) const;
    /// The text of one more file to compile.
    std::string_view implicit_usings() const;

    std::string name;
    std::vector<SourceFile> files;
    FileSettings settings;
    Debugging debugging = Debugging::none;
};

/// The file names of all the source generators that kiln runs.
std::vector<std::string> all_generators();

/// Reads files, and the `.cs` files under folders, each once and by its real path. The search leaves out hidden names
/// and build output. Throws for a folder that has none.
std::vector<SourceFile> read_sources(const std::vector<std::string>& paths);

/// What to call the assembly that is made from this file or folder.
std::string assembly_name_for(const std::string& path);

/// Whether it is a `.csproj`, `.fsproj` or `.vbproj`.
bool is_project_file(std::string_view path);
/// The paths of the project files that are directly in a folder.
std::vector<std::string> project_files_in(const std::string& folder);

}  // namespace kiln::hosting
