#include "os/surroundings.hpp"

#include <utility>

#include "os/windows/imports.hpp"

namespace kiln {
namespace {

/// Installers write it to the registry's 32-bit view.
std::string recorded_dotnet_folder() {
    wchar_t folder[1024] = {};
    DWORD size = sizeof folder;
    const LSTATUS status = KILN_IMPORT("advapi32.dll", RegGetValueW)(
        HKEY_LOCAL_MACHINE, L"SOFTWARE\\WOW6432Node\\dotnet\\Setup\\InstalledVersions\\x64", L"InstallLocation",
        RRF_RT_REG_SZ, nullptr, folder, &size);
    return status == ERROR_SUCCESS ? narrow(folder) : "";
}

}  // namespace

std::string environment_variable(const char* name) {
    const std::wstring key = wide(name);
    return narrow(
        read_wide_text([&](wchar_t* to, DWORD room) { return GetEnvironmentVariableW(key.c_str(), to, room); }));
}

std::string user_cache_folder() { return environment_variable("LOCALAPPDATA"); }

const char* own_dotnet_root_variable() { return "DOTNET_ROOT_X64"; }

std::vector<std::string> dotnet_install_folders() {
    std::vector<std::string> folders = {environment_variable("DOTNET_ROOT_X64"), recorded_dotnet_folder()};
    for (auto [variable, rest] : {std::pair{"ProgramFiles", "\\dotnet"},
                                  {"ProgramFiles", "\\dotnet\\x64"},
                                  {"LOCALAPPDATA", "\\Microsoft\\dotnet"},
                                  {"USERPROFILE", "\\.dotnet"}}) {
        if (const std::string start = environment_variable(variable); !start.empty()) folders.push_back(start + rest);
    }
    std::erase(folders, "");
    return folders;
}

}  // namespace kiln
