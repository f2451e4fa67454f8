#include "os/shared_library.hpp"

#include <dlfcn.h>

#include <algorithm>

namespace kiln {

/// libc.so is a linker script.
constexpr char c_library[] = "libc.so.6";

void* open_shared_library(const std::string& path, std::string& errors, uint32_t /*search*/) {
    void* library = dlopen(path == "libc" ? c_library : path.c_str(), RTLD_LAZY);
    if (library == nullptr) errors.append(dlerror()).push_back('\n');
    return library;
}

void close_shared_library(void* library) { dlclose(library); }

void* find_library_symbol(void* library, const std::string& name) { return dlsym(library, name.c_str()); }

std::vector<std::string> library_file_names(const std::string& name) {
    if (name == "libc" || name == "c") return {c_library};
    std::vector<std::string> names{name + ".so", "lib" + name + ".so", name, "lib" + name};
    if (name.ends_with(".so") || name.find(".so.") != std::string::npos)
        std::rotate(names.begin(), names.begin() + 2, names.end());
    if (name.find('/') != std::string::npos) names = {names[0], names[2]};
    return names;
}

void* find_imported_function(void* library, const std::string& name, Spelling /*spelling*/) {
    return find_library_symbol(library, name);
}

void* find_linked_function(const std::string& /*framework*/, std::string_view /*library*/, std::string_view /*name*/) {
    return nullptr;
}

std::vector<std::string> files_with_linked_functions() { return {}; }

}  // namespace kiln
