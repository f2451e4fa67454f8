#include "os/shared_library.hpp"

#include <dlfcn.h>

namespace kiln {

void* open_shared_library(const std::string& path, std::string& errors) {
    void* library = dlopen(path.c_str(), RTLD_LAZY);
    if (library == nullptr) errors.append(dlerror()).push_back('\n');
    return library;
}

void close_shared_library(void* library) { dlclose(library); }

void* find_library_symbol(void* library, const std::string& name) { return dlsym(library, name.c_str()); }

}  // namespace kiln
