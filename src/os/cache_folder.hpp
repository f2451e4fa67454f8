#pragma once

#include <string>

namespace kiln {

/// Where kiln keeps what it has compiled: KILN_CACHE, or its own folder in the user's cache. Empty if there is neither.
std::string cache_folder();

}  // namespace kiln
