#include "os/process_environment.hpp"

#include <unistd.h>

namespace kiln {

std::vector<std::string_view> environment_entries() {
    std::vector<std::string_view> entries;
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) entries.emplace_back(*entry);
    return entries;
}

}  // namespace kiln
