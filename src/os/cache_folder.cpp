#include "os/cache_folder.hpp"

#include "os/surroundings.hpp"

namespace kiln {

std::string cache_folder() {
    if (std::string folder = environment_variable("KILN_CACHE"); !folder.empty()) return folder;
    const std::string folder = user_cache_folder();
    return folder.empty() ? folder : folder + "/kiln";
}

}  // namespace kiln
