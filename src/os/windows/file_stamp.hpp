#pragma once

#include "os/file_stamp.hpp"
#include "os/windows/system.hpp"

namespace kiln {

/// None unless it is a file on a disk.
std::optional<FileStamp> stamp_of(const OwnedHandle& file);

}  // namespace kiln
