#pragma once

// What the loader and the C++ runtime know about this process's code.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

struct LoadedModule {
    std::string path;
    uintptr_t bias = 0;  ///< What the loader added to the file's addresses.
};

/// The program or library that is mapped at `address`.
std::optional<LoadedModule> module_containing(uintptr_t address);

/// The paths of the shared libraries that the process has loaded.
std::vector<std::string> loaded_libraries();

/// Bytes from `address` to the end of the compiled function around it, by its unwind information.
std::optional<size_t> distance_to_function_end(const void* address);

/// A function or variable of the program or of a loaded library; null if there is none.
const void* find_global_symbol(const std::string& name);

/// Returns other names unchanged.
std::string demangle(std::string_view name);

}  // namespace kiln
