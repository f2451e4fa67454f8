#include "assembler/text/imports.hpp"

#include "os/loaded_code.hpp"
#include "os/shared_library.hpp"

namespace kiln::assembler {
namespace {

const void* find_in_compiler_libraries(const std::string& name) {
    static const std::vector<void*> libraries = [] {
        std::vector<void*> opened;
        std::string errors;
        for (const char* path : {"libm.so.6", "libgcc_s.so.1", "libstdc++.so.6"}) {
            if (void* library = open_shared_library(path, errors)) opened.push_back(library);
        }
        return opened;
    }();
    for (void* library : libraries) {
        if (const void* address = find_library_symbol(library, name)) return address;
    }
    return nullptr;
}

}  // namespace

std::optional<int64_t> find_import(std::string_view name) {
    const void* address = find_global_symbol(std::string(name));
    if (!address) address = find_in_compiler_libraries(std::string(name));
    return address ? std::optional(static_cast<int64_t>(reinterpret_cast<uintptr_t>(address))) : std::nullopt;
}

}  // namespace kiln::assembler
