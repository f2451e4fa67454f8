// The parts of os/files.hpp that are the same on every system.

#include "os/files.hpp"
#include "support/ascii.hpp"

namespace kiln::files {

std::string stem(std::string_view path) {
    const std::string file = name(path);
    return file.substr(0, file.rfind('.'));
}

bool has_extension(std::string_view path, std::string_view extension) {
    return path.size() >= extension.size() &&
           equal_ignoring_ascii_case(path.substr(path.size() - extension.size()), extension);
}

TemporaryDirectory::~TemporaryDirectory() {
    if (!path_.empty()) remove_all(path_);
}

}  // namespace kiln::files
