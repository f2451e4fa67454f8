#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace kiln {

/// What changes when a file is written.
struct FileStamp {
    bool operator==(const FileStamp&) const = default;

    /// Of the last change, in nanoseconds since 1970. Setting the time of the last write does not set it back. The
    /// greatest value if the file system does not keep it, as on Windows' FAT.
    int64_t time;
    uint64_t identity;  ///< Differs for another file at the same path.
    uint64_t size;
};

/// None for a folder, or a file that is not there.
std::optional<FileStamp> stamp_of(const std::string& path);

}  // namespace kiln
