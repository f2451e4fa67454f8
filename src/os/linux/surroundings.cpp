#include "os/surroundings.hpp"

#include <cstdlib>

#include "os/files.hpp"

namespace kiln {

std::string environment_variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

std::string user_cache_folder() {
    if (std::string folder = environment_variable("XDG_CACHE_HOME"); !folder.empty()) return folder;
    const std::string home = environment_variable("HOME");
    return home.empty() ? "" : home + "/.cache";
}

const char* own_dotnet_root_variable() {
#if defined(__aarch64__)
    return "DOTNET_ROOT_ARM64";
#else
    return "DOTNET_ROOT";
#endif
}

std::vector<std::string> dotnet_install_folders() {
#if defined(__aarch64__)
    constexpr char own_record[] = "/etc/dotnet/install_location_arm64";
#else
    constexpr char own_record[] = "/etc/dotnet/install_location_x64";
#endif
    std::vector<std::string> folders;
    for (const char* record : {own_record, "/etc/dotnet/install_location"}) {
        if (!files::is_file(record)) continue;
        const std::string text = files::read(record);
        folders.push_back(text.substr(0, text.find_first_of("\r\n")));
    }
    folders.insert(folders.end(), {"/usr/share/dotnet", "/usr/lib/dotnet", environment_variable("HOME") + "/.dotnet"});
    return folders;
}

}  // namespace kiln
