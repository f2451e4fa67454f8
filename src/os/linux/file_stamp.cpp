#include "os/linux/file_stamp.hpp"

#include "support/bits.hpp"

namespace kiln {

FileStamp stamp_of(const struct stat& status) {
    return {status.st_ctim.tv_sec * int64_t{1'000'000'000} + status.st_ctim.tv_nsec,
            hash_mix(hash_mix(0, status.st_dev), status.st_ino), static_cast<uint64_t>(status.st_size)};
}

std::optional<FileStamp> stamp_of(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
    return stamp_of(status);
}

}  // namespace kiln
