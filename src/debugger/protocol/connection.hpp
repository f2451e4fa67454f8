#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "debugger/protocol/message.hpp"
#include "os/stream.hpp"

namespace kiln::debugger {

/// The adapter's end of a conversation with a client.
class Connection {
public:
    explicit Connection(std::unique_ptr<Stream> stream) : stream_(std::move(stream)) {}

    /// Numbers and sends a message. Any thread may call it, and it waits while the client does not read.
    void send(Message message);

    /// Handles requests until the client goes, or `handle` returns false. What that throws becomes the response, and a
    /// malformed message gets one too.
    void serve(const std::function<bool(const Message& request)>& handle);

    void shut_down() { stream_->shut_down(); }

private:
    const std::unique_ptr<Stream> stream_;
    std::mutex mutex_;  ///< Guards writing.
    int64_t last_number_ = 0;
};

}  // namespace kiln::debugger
