#include "os/process_environment.hpp"

#include <cwchar>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_set>

#include "os/windows/system.hpp"

namespace kiln {

/// Each distinct entry is kept in UTF-8 for the life of the process, as `setenv` keeps them elsewhere.
std::vector<std::string_view> environment_entries() {
    static auto& mutex = *new std::mutex;
    static auto& kept = *new std::unordered_set<std::string>;
    const std::lock_guard lock(mutex);
    const std::unique_ptr<wchar_t, BOOL (*)(wchar_t*)> block(GetEnvironmentStringsW(), FreeEnvironmentStringsW);
    std::vector<std::string_view> entries;
    for (const wchar_t* entry = block.get(); entry != nullptr && *entry != 0; entry += std::wcslen(entry) + 1) {
        if (*entry != L'=') entries.emplace_back(*kept.insert(narrow(entry)).first);  // `=C:` is a drive's folder
    }
    return entries;
}

}  // namespace kiln
