#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "os/stream.hpp"

// The base of the Debug Adapter Protocol: each message is a `Content-Length` header, an empty line and JSON.

namespace kiln::debugger {

class MessageReader {
public:
    explicit MessageReader(Stream& stream) : stream_(stream) {}

    /// The next message's text; none at the end. Throws `Error` for a malformed header, and may then be called again.
    std::optional<std::string> read();

private:
    bool fill();

    Stream& stream_;
    std::string buffer_;
};

/// False if the other side has gone.
bool write_message(Stream& stream, std::string_view text);

}  // namespace kiln::debugger
