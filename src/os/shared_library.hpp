#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

/// Loads a shared library; for a bare name, the system's loader searches its usual places. On Windows, `search` may
/// narrow them with the `LOAD_LIBRARY_SEARCH_*` flags. Null on failure, with the reason appended to `errors` as a line.
void* open_shared_library(const std::string& path, std::string& errors, uint32_t search = 0);
void close_shared_library(void* library);
/// Null if there is none.
void* find_library_symbol(void* library, const std::string& name);

/// The `search` for a library that is part of the system.
inline constexpr uint32_t search_system_folder = 0x800;

/// The files that .NET tries, in order, for a library that an import names by a relative path.
std::vector<std::string> library_file_names(const std::string& name);

enum class Spelling : uint8_t { exact, narrow, wide };

/// The function that an import names. On Windows, "#N" is an ordinal, and a name that need not be exact also finds the
/// variant for narrow text, "NAMEA", or for wide text, "NAMEW".
void* find_imported_function(void* library, const std::string& name, Spelling spelling);

/// A function of a library that CoreLib imports, if this system's framework has linked that library into another of
/// the files in its folder. Null if it has not. Throws `Error`.
void* find_linked_function(const std::string& framework, std::string_view library, std::string_view name);

/// The names of those files.
std::vector<std::string> files_with_linked_functions();

}  // namespace kiln
