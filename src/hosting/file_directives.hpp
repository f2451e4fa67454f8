#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::hosting {

/// A line such as `#:package NAME@VALUE` or `#:property NAME=VALUE`.
struct Directive {
    std::string kind, name, value;
    std::string text;  ///< The whole line.
    std::string path;
    int line = 0;
    bool is_honoured = false;  ///< By the C# compiler alone, without a project.
    bool is_for_runtime = false;

    /// Whether it names a package, a project or another SDK.
    bool needs_project() const { return !is_honoured && kind != "property"; }
};

/// What the `#:` lines at the top of C# files ask for.
struct FileSettings {
    bool needs_project() const;
    bool refers_to_projects() const;

    std::vector<Directive> directives;
    /// These follow kiln's usual options, and override them.
    std::vector<std::string> compiler_options;
    /// The `configProperties` of the program's `runtimeconfig.json`.
    std::map<std::string, std::string> runtime_properties;
    bool defines_trace = true;
    bool has_implicit_usings = true;
    bool is_library = false;
};

/// Adds a file's directives. Throws `CompileError` for one that is malformed, or of an unknown kind.
void read_directives(FileSettings& settings, const std::string& path, std::string_view text);

/// Throws `CompileError` for a directive that the compiler alone cannot honour.
void refuse_unsupported(const FileSettings& settings);

/// Throws `CompileError`, with the directive's place and text.
[[noreturn]] void refuse(const Directive& directive, std::string_view advice);

}  // namespace kiln::hosting
