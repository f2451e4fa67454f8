#pragma once

#include <sys/stat.h>

#include "os/file_stamp.hpp"

namespace kiln {

FileStamp stamp_of(const struct stat& status);

}  // namespace kiln
