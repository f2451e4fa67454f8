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
    /// Makes the folder too. The file has no name until `publish`, so a process that is killed leaves nothing behind.
    static std::unique_ptr<PrivateFile> create_in(const std::string& folder, Use use);

    virtual ~PrivateFile() = default;

    /// As it was when the file was opened.
    virtual FileStamp stamp() const = 0;
    /// Each transfers all the bytes or returns false. Any thread may call them.
    virtual bool read(uint64_t offset, std::span<std::byte> bytes) const = 0;
    virtual bool write(uint64_t offset, std::span<const std::byte> bytes) const = 0;
    /// Atomic: whoever opens `path` gets the old file or this one. For a moment it has another name, with the same
    /// ending.
    virtual bool publish(const std::string& path) const = 0;
};

}  // namespace kiln::files
