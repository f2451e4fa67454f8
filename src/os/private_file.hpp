#pragma once

// Files that only their user may touch, for caches. Nothing here throws: a cache does without what fails.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "os/file_stamp.hpp"

namespace kiln::files {

class PrivateFile {
public:
    /// A file that is shipped with a program is trusted as that is, and anyone may read it.
    enum class Use : uint8_t { personal, shipped };

    /// Null if it is missing, or if a personal one could have been written by another user than the administrator.
    static std::unique_ptr<PrivateFile> open(const std::string& path, Use use);
    /// A file that is to be published as `path`, whose folder it makes. Until then it goes with the process, even one
    /// that is killed. Any other name that it has meanwhile ends as `path` does.
    static std::unique_ptr<PrivateFile> create_for(const std::string& path, Use use);

    virtual ~PrivateFile() = default;

    /// As it was when the file was opened.
    virtual FileStamp stamp() const = 0;
    /// Each transfers all the bytes or returns false. Any thread may call them.
    virtual bool read(uint64_t offset, std::span<std::byte> bytes) const = 0;
    virtual bool write(uint64_t offset, std::span<const std::byte> bytes) const = 0;
    /// Whoever opens `path` meanwhile gets the whole of the old file or of this one, or on Windows perhaps none.
    virtual bool publish(const std::string& path) const = 0;
};

}  // namespace kiln::files
