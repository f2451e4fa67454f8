#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>

namespace kiln {

/// A whole file, mapped read-only.
class MappedFile {
public:
    MappedFile() = default;
    /// Throws `Error`, naming the path and the cause.
    explicit MappedFile(const std::string& path);
    MappedFile(MappedFile&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
    MappedFile& operator=(MappedFile other) noexcept {
        std::swap(bytes_, other.bytes_);
        return *this;
    }
    ~MappedFile();

    std::span<const uint8_t> bytes() const { return bytes_; }

private:
    std::span<const uint8_t> bytes_;
};

}  // namespace kiln
