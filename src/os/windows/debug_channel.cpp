// A named pipe that refuses other machines, and whose access list has only the process's user.

#include "os/debug_channel.hpp"

#include <cstddef>
#include <optional>
#include <string>
#include <utility>

#include "os/windows/access.hpp"
#include "os/windows/handle_stream.hpp"
#include "os/windows/system.hpp"
#include "support/error.hpp"

namespace kiln {
namespace {

std::wstring pipe_name(uint32_t process, unsigned number) {
    return wide(fmt::format(R"(\\.\pipe\kiln-debug-{}-{})", process, number));
}

OwnedHandle new_event() { return OwnedHandle(CreateEventW(nullptr, TRUE, FALSE, nullptr)); }

/// Starts an overlapped operation, and waits for it unless `cancel` is set first. Gives the number of bytes.
template <class Start>
std::optional<DWORD> complete(HANDLE pipe, HANDLE cancel, Start start) {
    const OwnedHandle done = new_event();
    OVERLAPPED operation{.hEvent = done.get()};
    if (WaitForSingleObject(cancel, 0) == WAIT_OBJECT_0) return std::nullopt;
    if (!start(&operation)) {
        if (GetLastError() == ERROR_PIPE_CONNECTED) return 0;
        if (GetLastError() != ERROR_IO_PENDING) return std::nullopt;
        const HANDLE events[] = {done.get(), cancel};
        if (WaitForMultipleObjects(2, events, FALSE, INFINITE) != WAIT_OBJECT_0) CancelIoEx(pipe, &operation);
    }
    DWORD size = 0;
    return GetOverlappedResult(pipe, &operation, &size, TRUE) ? std::optional(size) : std::nullopt;
}

/// The other side sees the end only when this is destroyed, since disconnecting would drop what it has not yet read.
class Pipe final : public Stream {
public:
    explicit Pipe(OwnedHandle pipe) : pipe_(std::move(pipe)) {}

    size_t read(std::span<char> buffer) override {
        return complete(pipe_.get(), closed_.get(),
                        [&](OVERLAPPED* operation) {
                            return ReadFile(pipe_.get(), buffer.data(), static_cast<DWORD>(buffer.size()), nullptr,
                                            operation);
                        })
            .value_or(0);
    }

    bool write(std::string_view bytes) override {
        return complete(pipe_.get(), closed_.get(), [&](OVERLAPPED* operation) {
                   return WriteFile(pipe_.get(), bytes.data(), static_cast<DWORD>(bytes.size()), nullptr, operation);
               }) == bytes.size();
    }

    void shut_down() override { SetEvent(closed_.get()); }

private:
    const OwnedHandle pipe_;
    const OwnedHandle closed_ = new_event();
};

class Listener final : public DebugListener {
public:
    Listener() {
        if (!security_.is_valid()) fail("cannot listen for a debugger: {}", error_text());
        for (unsigned number = 0; !waiting_ && number < most_debug_listeners; ++number) {
            name_ = pipe_name(GetCurrentProcessId(), number);
            waiting_ = new_instance(FILE_FLAG_FIRST_PIPE_INSTANCE);
        }
        if (!waiting_) fail("cannot listen for a debugger: {}", error_text());
    }

    std::unique_ptr<Stream> accept() override {
        while (waiting_ && WaitForSingleObject(closed_.get(), 0) != WAIT_OBJECT_0) {
            const auto connect = [&](OVERLAPPED* operation) { return ConnectNamedPipe(waiting_.get(), operation); };
            const bool is_connected = complete(waiting_.get(), closed_.get(), connect).has_value();
            OwnedHandle client = std::exchange(waiting_, new_instance(0));
            if (is_connected) return std::make_unique<Pipe>(std::move(client));
        }
        return nullptr;
    }

    void close() override { SetEvent(closed_.get()); }

private:
    OwnedHandle new_instance(DWORD flags) {
        constexpr DWORD buffer_size = 1 << 16;
        return OwnedHandle(CreateNamedPipeW(name_.c_str(), PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | flags,
                                            PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES,
                                            buffer_size, buffer_size, 0, security_.attributes()));
    }

    UserOnly security_;
    std::wstring name_;
    OwnedHandle waiting_;
    const OwnedHandle closed_ = new_event();
};

}  // namespace

std::unique_ptr<DebugListener> DebugListener::open() { return std::make_unique<Listener>(); }

std::unique_ptr<Stream> connect_to_debuggee(uint32_t process, unsigned first) {
    constexpr DWORD patience_milliseconds = 2000;
    for (unsigned number = first; number < most_debug_listeners; ++number) {
        const std::wstring name = pipe_name(process, number);
        // Someone else may have taken the name, and must not act as this user.
        const auto open = [&] {
            return OwnedHandle(CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING,
                                           FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_ANONYMOUS, nullptr));
        };
        OwnedHandle pipe = open();
        if (!pipe && GetLastError() == ERROR_PIPE_BUSY && WaitNamedPipeW(name.c_str(), patience_milliseconds))
            pipe = open();
        ULONG server = 0;
        if (pipe && GetNamedPipeServerProcessId(pipe.get(), &server) && server == process)
            return std::make_unique<Pipe>(std::move(pipe));
    }
    return nullptr;
}

std::unique_ptr<Stream> standard_streams() {
    return std::make_unique<HandleStream>(GetStdHandle(STD_INPUT_HANDLE), GetStdHandle(STD_OUTPUT_HANDLE));
}

}  // namespace kiln
