#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::hosting {

/// What the `#:` lines at the top of a C# file ask for.
struct FileSettings {
    /// These follow kiln's usual options, and override them.
    std::vector<std::string> compiler_options;
    /// The `configProperties` of the program's `runtimeconfig.json`.
    std::map<std::string, std::string> runtime_properties;
    bool defines_trace = true;
    bool has_implicit_usings = true;
    bool is_library = false;
};

/// Throws `CompileError`, with the path, the line and the name, for a directive that kiln cannot honour.
FileSettings read_directives(const std::string& path, std::string_view text);

}  // namespace kiln::hosting
