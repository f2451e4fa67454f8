#pragma once

#include <unistd.h>

#include <cerrno>

#include "os/linux/owned_descriptor.hpp"
#include "os/stream.hpp"

namespace kiln {

/// Owns the descriptor that it reads.
class DescriptorStream : public Stream {
public:
    explicit DescriptorStream(int input, int output = -1) : input_(input), output_(output) {}

    size_t read(std::span<char> buffer) override {
        const ssize_t size = TEMP_FAILURE_RETRY(::read(input_.number, buffer.data(), buffer.size()));
        return size > 0 ? static_cast<size_t>(size) : 0;
    }

    bool write(std::string_view bytes) override {
        while (!bytes.empty()) {
            const ssize_t size = TEMP_FAILURE_RETRY(write_some(bytes));
            if (size <= 0) return false;
            bytes.remove_prefix(static_cast<size_t>(size));
        }
        return true;
    }

protected:
    virtual ssize_t write_some(std::string_view bytes) { return ::write(output_, bytes.data(), bytes.size()); }

    const OwnedDescriptor input_;
    const int output_;
};

}  // namespace kiln
