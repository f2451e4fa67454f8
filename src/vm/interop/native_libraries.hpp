#pragma once

#include <optional>
#include <string>
#include <vector>

#include "vm/runtime.hpp"

namespace kiln::vm {

/// The function behind a `DllImport`. Raises `DllNotFoundException` or `EntryPointNotFoundException`.
void* resolve_import(Thread& thread, Method* import);

/// A function of one of the libraries that lie beside CoreLib, such as "libSystem.Native". Throws `Error` for none.
void* find_framework_function(const Runtime& runtime, std::string_view library, const char* name);

/// The folders in a property that lists them as PATH does, each with a final separator.
std::vector<std::string> folders_in_property(const Runtime& runtime, std::string_view name);

/// A `DllImportSearchPath`, if one was given.
using SearchPath = std::optional<uint32_t>;

// On failure these return null or, if `required`, raise the same exceptions.

/// `path` goes to the system's loader unchanged.
void* load_library_file(Thread& thread, const std::string& path, bool required);
/// Tries the usual prefix and suffix in the program's folders and the system's, and asks the assembly's load context.
void* load_library_for(Thread& thread, types::Assembly* requester, const std::string& name, SearchPath search_path,
                       bool required);

}  // namespace kiln::vm
