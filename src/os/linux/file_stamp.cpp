#include "os/file_stamp.hpp"

#include <sys/stat.h>

namespace kiln {

std::optional<FileStamp> stamp_of(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
    return FileStamp{status.st_mtim.tv_sec * int64_t{1'000'000'000} + status.st_mtim.tv_nsec,
                     static_cast<uint64_t>(status.st_size)};
}

}  // namespace kiln
