#include "os/loaded_code.hpp"

#include "os/windows/system.hpp"
// After <windows.h>.
#include <psapi.h>

namespace kiln {

namespace {

/// The program comes first.
std::vector<HMODULE> loaded_modules() {
    std::vector<HMODULE> modules;
    DWORD bytes = 0;
    do {
        modules.resize(bytes / sizeof(HMODULE) + 64);
        if (!EnumProcessModules(GetCurrentProcess(), modules.data(), modules.size() * sizeof(HMODULE), &bytes))
            return {};
    } while (bytes > modules.size() * sizeof(HMODULE));
    modules.resize(bytes / sizeof(HMODULE));
    return modules;
}

}  // namespace

std::optional<LoadedModule> module_containing(uintptr_t address) {
    void* base = nullptr;
    if (RtlPcToFileHeader(reinterpret_cast<void*>(address), &base) == nullptr) return std::nullopt;
    return LoadedModule{module_path(static_cast<HMODULE>(base)), reinterpret_cast<uintptr_t>(base)};
}

std::vector<std::string> loaded_libraries() {
    std::vector<std::string> paths;
    for (HMODULE module : loaded_modules()) {
        if (module != GetModuleHandleW(nullptr)) paths.push_back(module_path(module));
    }
    return paths;
}

std::optional<size_t> distance_to_function_end(const void* address) {
    const auto place = reinterpret_cast<DWORD64>(address);
    DWORD64 base = 0;
    const RUNTIME_FUNCTION* function = RtlLookupFunctionEntry(place, &base, nullptr);
    return function != nullptr ? std::optional<size_t>(base + function->EndAddress - place) : std::nullopt;
}

/// ntdll has its own versions of some C functions, so the C library is asked before it.
const void* find_global_symbol(const std::string& name) {
    std::vector<HMODULE> modules = {GetModuleHandleW(nullptr), GetModuleHandleW(L"ucrtbase.dll"),
                                    GetModuleHandleW(L"msvcrt.dll")};
    for (HMODULE module : loaded_modules()) modules.push_back(module);
    for (HMODULE module : modules) {
        if (const FARPROC symbol = module != nullptr ? GetProcAddress(module, name.c_str()) : nullptr)
            return reinterpret_cast<const void*>(symbol);
    }
    return nullptr;
}

}  // namespace kiln
