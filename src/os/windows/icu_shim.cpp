// The Windows build of the framework links its shim for ICU into coreclr.dll, which does not export it. CoreCLR finds
// those functions in a table of names and addresses, and so does kiln. Loading that library does not start CoreCLR.

#include "os/windows/icu_shim.hpp"

#include <algorithm>
#include <mutex>
#include <span>
#include <vector>

#include "os/files.hpp"
#include "os/last_error.hpp"
#include "os/shared_library.hpp"
#include "os/windows/system.hpp"
#include "support/error.hpp"

namespace kiln {
namespace {

std::string path_in(const std::string& framework) { return framework + "/coreclr.dll"; }

std::string_view section_of(void* library, std::string_view name) {
    const auto* base = static_cast<const char*>(library);
    const auto* headers =
        reinterpret_cast<const IMAGE_NT_HEADERS*>(base + static_cast<IMAGE_DOS_HEADER*>(library)->e_lfanew);
    for (const auto& section : std::span(IMAGE_FIRST_SECTION(headers), headers->FileHeader.NumberOfSections)) {
        if (reinterpret_cast<const char*>(section.Name) == name)
            return {base + section.VirtualAddress, section.Misc.VirtualSize};
    }
    return {};
}

bool contains(std::string_view section, const char* address) {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(section.data()) < section.size();
}

/// Its functions keep ICU's in globals, so there is one for the process, from the first framework that asks.
class Shim {
public:
    static Shim& of(const std::string& framework) {
        static Shim& instance = *new Shim(path_in(framework));
        return instance;
    }

    void* find(std::string_view name) const {
        const auto entry = std::ranges::find(entries_, name, &Entry::name);
        if (entry == entries_.end()) fail("cannot find {} in coreclr.dll", name);
        return entry->function;
    }

    /// Calls `load` unless an earlier one has returned.
    template <class Load>
    void provide_icu(Load load) {
        const std::lock_guard lock(mutex_);
        if (!has_icu_) load();
        has_icu_ = true;
    }

private:
    struct Entry {
        std::string_view name;
        void* function;
    };

    explicit Shim(const std::string& path) {
        std::string errors;
        void* library = open_shared_library(path, errors, search_system_folder);
        if (library == nullptr) fail("cannot load the framework's shim for ICU. {}", errors);
        const std::string_view constants = section_of(library, ".rdata"), code = section_of(library, ".text");
        const std::span words(reinterpret_cast<char* const*>(constants.data()), constants.size() / sizeof(char*));
        for (size_t at = 0; at + 1 < words.size(); ++at) {
            if (contains(constants, words[at]) && contains(code, words[at + 1]) &&
                constants.substr(words[at] - constants.data()).starts_with("GlobalizationNative_"))
                entries_.push_back({words[at], words[at + 1]});
        }
    }

    std::vector<Entry> entries_;
    std::mutex mutex_;
    bool has_icu_ = false;
};

}  // namespace

bool can_use_system_icu(const std::string& framework) {
    const std::string system =
        narrow_path(read_wide_text([](wchar_t* out, DWORD room) { return GetSystemDirectoryW(out, room); }));
    return files::is_file(system + "/icu.dll") && files::is_file(path_in(framework));
}

void use_own_icu(const std::string& framework, void* common, void* international, const char* version,
                 const char* suffix) {
    using Initialize = void(void*, void*, const char*, const char*);
    Shim& shim = Shim::of(framework);
    auto* initialize = reinterpret_cast<Initialize*>(shim.find("GlobalizationNative_InitICUFunctions"));
    shim.provide_icu([&] { initialize(common, international, version, suffix); });
}

void* find_linked_function(const std::string& framework, std::string_view library, std::string_view name) {
    if (library != icu_shim) return nullptr;
    const LastErrorGuard keep_error;
    Shim& shim = Shim::of(framework);
    shim.provide_icu([&] {
        if (reinterpret_cast<int (*)()>(shim.find("GlobalizationNative_LoadICU"))() == 0)
            fail("cannot load the system's ICU; set System.Globalization.UseNls to do without it");
    });
    return shim.find(name);
}

std::vector<std::string> files_with_linked_functions() { return {"coreclr.dll"}; }

}  // namespace kiln
