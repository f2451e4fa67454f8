#include "os/packing.hpp"

#include <algorithm>

#include "os/files.hpp"
#include "os/loaded_code.hpp"

namespace kiln {

/// A program's own libraries are beside it.
std::vector<std::string> libraries_to_pack() {
    const std::string folder = files::parent(files::executable_path());
    std::vector<std::string> paths = loaded_libraries();
    std::erase_if(paths, [&](const std::string& path) { return files::parent(path) != folder; });
    return paths;
}

/// cmd takes a slash for the start of an option.
std::string shell_word(const std::string& path) {
    std::string word = path;
    std::replace(word.begin(), word.end(), '/', '\\');
    return word.find_first_of(" &()^;,='!") == std::string::npos ? word : '"' + word + '"';
}

}  // namespace kiln
