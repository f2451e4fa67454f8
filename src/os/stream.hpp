#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

namespace kiln {

/// Bytes to and from another process. One thread may read while another writes.
class Stream {
public:
    virtual ~Stream() = default;

    /// Waits for some bytes. 0 at the end, or on a failure.
    virtual size_t read(std::span<char> buffer) = 0;
    /// False if the other side has gone.
    virtual bool write(std::string_view bytes) = 0;
    /// For a debug channel: ends it, and wakes the threads that wait in it.
    virtual void shut_down() {}
};

/// This process's standard input and output, with no buffering or translation.
std::unique_ptr<Stream> standard_streams();

}  // namespace kiln
