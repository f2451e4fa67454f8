#include "os/loaded_code.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <memory>
#include <span>

#include "support/bits.hpp"

#if defined(__x86_64__) || defined(__aarch64__)
struct UnwindBases {
    void* text;
    void* data;
    const std::byte* function;
};

// Exported by both libgcc and LLVM's libunwind, but declared in the public header of neither.
extern "C" const std::byte* _Unwind_Find_FDE(const void* address, UnwindBases* bases);
#endif

namespace kiln {

std::optional<LoadedModule> module_containing(uintptr_t address) {
    struct Search {
        uintptr_t address;
        const char* path = nullptr;
        uintptr_t bias = 0;
    } search{address};
    auto visit = [](dl_phdr_info* module, size_t, void* context) -> int {
        auto& search = *static_cast<Search*>(context);
        for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
            if (segment.p_type == PT_LOAD && search.address - module->dlpi_addr - segment.p_vaddr < segment.p_memsz) {
                search.path = module->dlpi_name;
                search.bias = module->dlpi_addr;
                return true;
            }
        }
        return false;
    };
    if (!dl_iterate_phdr(visit, &search)) return std::nullopt;
    return LoadedModule{*search.path ? search.path : "/proc/self/exe", search.bias};
}

std::optional<size_t> distance_to_function_end([[maybe_unused]] const void* address) {
#if defined(__x86_64__) || defined(__aarch64__)
    // A frame description starts with four 32-bit fields: its length, its parent, the function's start and its size.
    UnwindBases bases{};
    if (const std::byte* description = _Unwind_Find_FDE(address, &bases)) {
        return bases.function + load_unaligned<uint32_t>(description + 12) - static_cast<const std::byte*>(address);
    }
#endif
    return std::nullopt;
}

const void* find_global_symbol(const std::string& name) { return dlsym(RTLD_DEFAULT, name.c_str()); }

std::vector<std::string> loaded_libraries() {
    std::vector<std::string> paths;
    const auto add = [](dl_phdr_info* module, size_t, void* list) {
        if (module->dlpi_name[0] == '/') static_cast<std::vector<std::string>*>(list)->emplace_back(module->dlpi_name);
        return 0;
    };
    dl_iterate_phdr(add, &paths);
    return paths;
}

}  // namespace kiln
