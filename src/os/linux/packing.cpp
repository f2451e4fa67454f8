#include "os/packing.hpp"

#include <algorithm>
#include <cctype>
#include <cstring>

#include "os/files.hpp"
#include "os/loaded_code.hpp"

namespace kiln {
namespace {

/// Every Linux system has its own C library, and it must match the system's loader.
bool is_part_of_libc(const std::string& name) {
    for (const char* prefix : {"ld-", "libc.", "libm.", "libdl.", "libpthread.", "librt."}) {
        if (name.starts_with(prefix)) return true;
    }
    return false;
}

}  // namespace

std::vector<std::string> libraries_to_pack() {
    std::vector<std::string> paths = loaded_libraries();
    std::erase_if(paths, [](const std::string& path) { return is_part_of_libc(files::name(path)); });
    return paths;
}

std::string shell_word(const std::string& path) {
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) || c >= 0x80 || std::strchr("/._-+", c); };
    if (std::ranges::all_of(path, is_plain)) return path;
    std::string quoted = "'";
    for (const char c : path) quoted += c == '\'' ? "'\\''" : std::string(1, c);
    return quoted + '\'';
}

}  // namespace kiln
