#pragma once

#include <kiln/detail/linkage.hpp>
#include <string>
#include <vector>

// What `Runtime::compile` takes; docs/projects.md is the manual.

namespace kiln {

/// C# that is not in a file, such as an editor's unsaved buffer.
struct SourceText {
    /// What diagnostics and stack traces call it. If it is also a file of the project, this text takes its place.
    std::string path;
    std::string text;  ///< UTF-8.
};

struct Project {
    /// Of the assembly; by default, that of the first source.
    std::string name = {};
    /// C# files, and folders to search for them.
    std::vector<std::string> sources = {};
    /// Paths to `Runtime::load` first. A project sees all that its runtime has loaded.
    std::vector<std::string> references = {};
    std::vector<SourceText> texts = {};
    /// Symbols for `#if`.
    std::vector<std::string> defines = {};
};

/// Frees the compiler that all runtimes share, as soon as no `compile` is using it. The next `compile` starts it again.
void release_compiler();

}  // namespace kiln

#ifdef KILN_SHARED
#include <kiln/runtime.hpp>
#endif
