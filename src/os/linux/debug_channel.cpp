// A Unix socket in the abstract namespace. That has no permissions, so both ends check the peer's credentials.

#include "os/debug_channel.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <optional>
#include <string>

#include "os/linux/descriptor_stream.hpp"
#include "support/error.hpp"

namespace kiln {
namespace {

struct Address {
    Address(uint32_t process, unsigned number) {
        const std::string name = fmt::format("kiln-debug-{}-{}", process, number);
        name.copy(socket.sun_path + 1, name.size());
        size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name.size());
    }
    const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&socket); }

    sockaddr_un socket{.sun_family = AF_UNIX};
    socklen_t size;
};

class Socket final : public DescriptorStream {
public:
    explicit Socket(int socket) : DescriptorStream(socket, socket) {}

    void shut_down() override { shutdown(output_, SHUT_RDWR); }

    /// The process at the other end, if it is this user's.
    std::optional<pid_t> trusted_peer() const {
        ucred peer{};
        socklen_t size = sizeof peer;
        if (getsockopt(output_, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid()) return {};
        return peer.pid;
    }

private:
    ssize_t write_some(std::string_view bytes) override {
        return send(output_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    }
};

class Listener final : public DebugListener {
public:
    Listener() : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
        for (unsigned number = 0; socket_.number >= 0 && number < most_debug_listeners; ++number) {
            const Address address(getpid(), number);
            if (bind(socket_.number, address.get(), address.size) == 0 && listen(socket_.number, 8) == 0) return;
            if (errno != EADDRINUSE) break;
        }
        fail("cannot listen for a debugger: {}", std::strerror(errno));
    }

    std::unique_ptr<Stream> accept() override {
        while (!is_closed_) {
            const int client = accept4(socket_.number, nullptr, nullptr, SOCK_CLOEXEC);
            if (client >= 0) {
                if (auto stream = std::make_unique<Socket>(client); stream->trusted_peer()) return stream;
            } else if (errno != EINTR && !is_closed_) {
                usleep(50'000);  // out of descriptors, most likely
            }
        }
        return nullptr;
    }

    void close() override {
        is_closed_ = true;
        shutdown(socket_.number, SHUT_RDWR);
    }

private:
    const OwnedDescriptor socket_;
    std::atomic<bool> is_closed_{false};
};

}  // namespace

std::unique_ptr<DebugListener> DebugListener::open() { return std::make_unique<Listener>(); }

std::unique_ptr<Stream> connect_to_debuggee(uint32_t process, unsigned first) {
    for (unsigned number = first; number < most_debug_listeners; ++number) {
        // Someone else may have taken the name, and never accept.
        const int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
        auto stream = std::make_unique<Socket>(descriptor);
        const Address address(process, number);
        if (connect(descriptor, address.get(), address.size) != 0) continue;
        if (stream->trusted_peer() == static_cast<pid_t>(process) && fcntl(descriptor, F_SETFL, 0) == 0) return stream;
    }
    return nullptr;
}

std::unique_ptr<Stream> standard_streams() { return std::make_unique<DescriptorStream>(STDIN_FILENO, STDOUT_FILENO); }

}  // namespace kiln
