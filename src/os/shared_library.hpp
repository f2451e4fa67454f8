#pragma once

#include <string>

namespace kiln {

/// Loads a shared library; for a bare name, the system's loader searches its usual places.
/// Null on failure, with the reason appended to `errors` as a line.
void* open_shared_library(const std::string& path, std::string& errors);
void close_shared_library(void* library);
/// Null if there is none.
void* find_library_symbol(void* library, const std::string& name);

}  // namespace kiln
