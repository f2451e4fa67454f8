#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace kiln {

/// What changes when a file is written.
struct FileStamp {
    bool operator==(const FileStamp&) const = default;

    int64_t time;  ///< As fine as the file system's. MinGW's `std::filesystem` keeps only whole seconds.
    uint64_t size;
};

/// None for a folder, or a file that is not there.
std::optional<FileStamp> stamp_of(const std::string& path);

}  // namespace kiln
