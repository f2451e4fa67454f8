#include "os/shared_library.hpp"

#include <charconv>

#include "os/conventions.hpp"
#include "os/files.hpp"
#include "os/last_error.hpp"
#include "os/windows/imports.hpp"
#include "support/error.hpp"

namespace kiln {

static_assert(search_system_folder == LOAD_LIBRARY_SEARCH_SYSTEM32);

void* open_shared_library(const std::string& path, std::string& errors, uint32_t search) {
    constexpr DWORD places = 0xFFFFFF00;
    DWORD flags = search & places;
    // A library's own dependencies are looked for beside it.
    if (conventions::is_absolute(path)) {
        flags |= flags != 0 ? LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR : LOAD_WITH_ALTERED_SEARCH_PATH;
    } else {
        flags &= ~DWORD{LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR};
    }
    const std::string native = conventions::native_path(path);
    const std::wstring name = conventions::is_absolute(path) ? wide_path(native) : wide(native);
    DWORD mode = 0;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX, &mode);
    HMODULE library = LoadLibraryExW(name.c_str(), nullptr, flags);
    const DWORD error = GetLastError();
    SetThreadErrorMode(mode, nullptr);
    if (library == nullptr) errors += fmt::format("{}: {}\n", native, error_text(error));
    return library;
}

void close_shared_library(void* library) { FreeLibrary(static_cast<HMODULE>(library)); }

void* find_library_symbol(void* library, const std::string& name) {
    return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name.c_str()));
}

std::vector<std::string> library_file_names(const std::string& name) {
    if (name.ends_with('.') || files::has_extension(name, ".dll") || files::has_extension(name, ".exe")) return {name};
    return {name + ".dll", name};
}

void* find_imported_function(void* library, const std::string& name, Spelling spelling) {
    if (name.starts_with('#')) {
        uint16_t ordinal = 0;
        std::from_chars(name.data() + 1, name.data() + name.size(), ordinal);
        return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), MAKEINTRESOURCEA(ordinal)));
    }
    void* function = spelling == Spelling::wide ? find_library_symbol(library, name + 'W') : nullptr;
    if (function == nullptr) function = find_library_symbol(library, name);
    if (function == nullptr && spelling == Spelling::narrow) function = find_library_symbol(library, name + 'A');
    return function;
}

void* import_function(const char* library, const char* name) {
    const LastErrorGuard keep_error;
    std::string errors;
    void* opened = open_shared_library(library, errors, search_system_folder);
    void* function = opened != nullptr ? find_library_symbol(opened, name) : nullptr;
    if (function == nullptr) fail("cannot find {} in {}. {}", name, library, errors);
    return function;
}

}  // namespace kiln
