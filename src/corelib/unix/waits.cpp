// The shim's calls that can block indefinitely. An embedded runtime first waits for the descriptor in a way that an
// abort can interrupt, and then makes the call so that it does not block.

#include <array>
#include <cerrno>
#include <optional>
#include <unordered_set>
#include <vector>

#include "corelib/unix/shim.hpp"
#include "os/linux/descriptors.hpp"
#include "os/linux/fifo.hpp"
#include "vm/console.hpp"
#include "vm/stopping/aborts.hpp"
#include "vm/threads/waiting.hpp"

namespace kiln::corelib {
namespace {

/// A writable pipe has room for this many bytes. Every caller handles a partial write.
constexpr int32_t atomic_write_size = 4096;

constexpr int32_t dont_wait_flag = 0x1000;

/// A retry checks for an abort even if the descriptor is ready, so that every loop here can be stopped.
bool wait_for(Thread& thread, intptr_t descriptor, bool sending, bool is_retry = false) {
    if (is_retry) vm::check_abort_in_wait(thread, vm::Wait::plain);
    DescriptorWait wait{static_cast<int32_t>(descriptor),
                        sending ? DescriptorWait::writable : DescriptorWait::readable};
    if (poll_descriptors({&wait, 1}, 0)) return true;
    return wait_for_descriptors(thread, {&wait, 1}, socket_deadline(wait.descriptor, sending));
}

/// A short sleep, for polling something that has no descriptor to wait on.
void wait_a_moment(Thread& thread) { vm::park(thread, deadline_after(2), vm::Wait::plain); }

/// The descriptors that some thread is about to read or accept from.
class Turns : public vm::Part {
public:
    explicit Turns(vm::Runtime&) {}

    bool begin(int descriptor) {
        const std::lock_guard lock(mutex_);
        return taken_.insert(descriptor).second;
    }
    void end(int descriptor) {
        const std::lock_guard lock(mutex_);
        taken_.erase(descriptor);
    }

private:
    std::mutex mutex_;
    std::unordered_set<int> taken_;
};

/// Makes a call that reads or accepts from a descriptor, once it cannot block. Threads take turns, because two may have
/// been woken for one connection or one byte. Empty if the socket's timeout has passed.
template <ShimName name, class... Args>
std::optional<int32_t> take_when_ready(Thread& thread, intptr_t descriptor, Args... arguments) {
    const auto number = static_cast<int>(descriptor);
    if (!may_block(number) || is_regular_file(number))
        return call_shim<name, int32_t>(thread, descriptor, arguments...);
    Turns& turns = thread.runtime.part<Turns>();
    for (bool is_retry = false; wait_for(thread, descriptor, false, is_retry); is_retry = true) {
        if (!turns.begin(number)) {
            wait_a_moment(thread);
            continue;
        }
        const auto end_turn = [&](Turns*) { turns.end(number); };
        const std::unique_ptr<Turns, decltype(end_turn)> turn(&turns, end_turn);
        DescriptorWait wait{number, DescriptorWait::readable};
        if (poll_descriptors({&wait, 1}, 0)) return call_shim<name, int32_t>(thread, descriptor, arguments...);
    }
    return std::nullopt;
}

int32_t fail_with_again() {
    errno = EAGAIN;
    return -1;
}

bool is_fifo(Thread& thread, const char* path) {
    vm::Blocking blocking(thread);
    return FifoOpener::is_fifo(path);
}

/// Opening one end of a named pipe waits for the other.
intptr_t open(Thread& thread, const char* path, int32_t flags, int32_t mode) {
    constexpr int32_t write_only = 1, read_write = 2, close_on_exec = 0x10, must_be_new = 0x40;
    intptr_t descriptor = -1;
    if ((flags & (read_write | must_be_new)) == 0 && is_fifo(thread, path)) {
        FifoOpener opener(path, (flags & write_only) != 0, (flags & close_on_exec) == 0);
        while ((descriptor = opener.try_open()) < 0 && errno == EAGAIN) wait_a_moment(thread);
    } else {
        descriptor = call_shim<"Open", intptr_t>(thread, path, flags, mode);
    }
    own_descriptor(thread, descriptor);
    return descriptor;
}

int32_t read(Thread& thread, intptr_t descriptor, void* buffer, int32_t size) {
    if (size == 0) return call_shim<"Read", int32_t>(thread, descriptor, buffer, size);
    const std::optional<int32_t> count = take_when_ready<"Read">(thread, descriptor, buffer, size);
    return count ? *count : fail_with_again();
}

int32_t write(Thread& thread, intptr_t descriptor, const void* buffer, int32_t size) {
    std::string_view text(static_cast<const char*>(buffer), size);
    if (thread.runtime.console().write(thread, descriptor, text)) return size;
    auto number = static_cast<int>(descriptor);
    if (is_regular_file(number)) return call_shim<"Write", int32_t>(thread, descriptor, buffer, size);
    if (may_block(number)) {
        if (!wait_for(thread, descriptor, true)) return fail_with_again();
        size = std::min(size, atomic_write_size);
    }
    BrokenPipeGuard guard;
    return call_shim<"Write", int32_t>(thread, descriptor, buffer, size);
}

/// The shim's own loop would never return from an endless source, such as a pipe or /dev/zero.
int32_t copy_file(Thread& thread, intptr_t source, intptr_t destination, int64_t length) {
    if (is_regular_file(static_cast<int>(source)) && is_regular_file(static_cast<int>(destination)))
        return call_shim<"CopyFile", int32_t>(thread, source, destination, length);
    std::vector<char> buffer(size_t{64} << 10);
    for (;;) {
        vm::check_abort_in_wait(thread, vm::Wait::plain);
        const int32_t count = read(thread, source, buffer.data(), static_cast<int32_t>(buffer.size()));
        if (count <= 0) return count;
        for (int32_t done = 0, written = 0; done < count; done += written) {
            written = write(thread, destination, buffer.data() + done, count - done);
            if (written < 0) return written;
        }
    }
}

/// `attempt` gives one of the shim's error numbers.
template <bool sending, class Attempt>
int32_t transfer(Thread& thread, intptr_t socket, int32_t flags, Attempt attempt) {
    for (bool is_retry = false;; is_retry = true) {
        int32_t error = 0;
        if constexpr (sending) {
            BrokenPipeGuard guard;
            error = attempt(flags | dont_wait_flag);
        } else {
            error = attempt(flags | dont_wait_flag);
        }
        if (error != shim_error::again || (flags & dont_wait_flag) != 0) return error;
        if (!may_block(static_cast<int>(socket))) return error;
        // A datagram socket reports its shutdown only to a call that would otherwise wait.
        if (!sending && is_retry && is_shut_down_for_reading(static_cast<int>(socket))) return attempt(flags);
        if (!wait_for(thread, socket, sending, is_retry)) return error;
    }
}

template <ShimName name, bool sending>
int32_t transfer_bytes(Thread& thread, intptr_t socket, void* buffer, int32_t size, int32_t flags, int32_t* count) {
    return transfer<sending>(thread, socket, flags, [&](int32_t all_flags) {
        return call_shim<name, int32_t>(thread, socket, buffer, size, all_flags, count);
    });
}

/// A failed attempt may change the lengths in the header, so each starts from a copy.
template <ShimName name, bool sending>
int32_t transfer_message(Thread& thread, intptr_t socket, void* header, int32_t flags, int64_t* count) {
    using Header = std::array<uint64_t, 5>;  // three pointers, three lengths and flags
    auto original = load_unaligned<Header>(header);
    return transfer<sending>(thread, socket, flags, [&](int32_t all_flags) {
        store_unaligned(header, original);
        return call_shim<name, int32_t>(thread, socket, header, all_flags, count);
    });
}

int32_t send_file(Thread& thread, intptr_t socket, intptr_t file, int64_t offset, int64_t size, int64_t* count) {
    *count = 0;
    if (may_block(static_cast<int>(socket))) {
        if (!wait_for(thread, socket, true)) return shim_error::again;
        size = std::min<int64_t>(size, atomic_write_size);
    }
    BrokenPipeGuard guard;
    return call_shim<"SendFile", int32_t>(thread, socket, file, offset, size, count);
}

/// Makes one call on a blocking socket in non-blocking mode.
template <class Attempt>
int32_t without_blocking(intptr_t socket, Attempt attempt) {
    set_blocking(static_cast<int>(socket), false);
    int32_t error = attempt();
    set_blocking(static_cast<int>(socket), true);
    return error;
}

int32_t accept(Thread& thread, intptr_t socket, void* address, int32_t* address_size, intptr_t* accepted) {
    *accepted = -1;
    auto error = take_when_ready<"Accept">(thread, socket, address, address_size, accepted).value_or(shim_error::again);
    if (error == shim_error::none) own_descriptor(thread, *accepted);
    return error;
}

int32_t connect(Thread& thread, intptr_t socket, void* address, int32_t size) {
    auto attempt = [&] { return call_shim<"Connect", int32_t>(thread, socket, address, size); };
    if (!may_block(static_cast<int>(socket))) return attempt();
    Deadline deadline = socket_deadline(static_cast<int>(socket), true);
    int32_t error = without_blocking(socket, attempt);
    // A local server's queue is full.
    while (error == shim_error::again && monotonic_now() < deadline) {
        wait_a_moment(thread);
        error = without_blocking(socket, attempt);
    }
    if (error != shim_error::in_progress || !wait_for(thread, socket, true)) return error;
    int32_t failure = call_shim<"GetSocketErrorOption", int32_t>(thread, socket, &error);
    return failure != shim_error::none ? failure : error;
}

/// The framework passes data only when asked to use TCP Fast Open, and sends it afterwards if this does not.
int32_t connect_with_data(Thread& thread, intptr_t socket, void* address, int32_t size, void*, int32_t, int32_t,
                          int32_t* sent) {
    *sent = 0;
    return connect(thread, socket, address, size);
}

int32_t poll(Thread& thread, DescriptorWait* waits, uint32_t count, int32_t milliseconds, uint32_t* triggered) {
    if (milliseconds != 0) wait_for_descriptors(thread, {waits, count}, deadline_after(milliseconds));
    return call_shim<"Poll", int32_t>(thread, waits, count, 0, triggered);
}

int32_t read_network_changes(Thread& thread, intptr_t socket, void* callback) {
    if (may_block(static_cast<int>(socket)) && !wait_for(thread, socket, false)) return shim_error::again;
    return call_shim<"ReadEvents", int32_t>(thread, socket, callback);
}

struct SocketEvent {
    enum Bits : int32_t { read = 1, write = 2, read_closed = 4, error = 0x10 };

    uint64_t data;
    int32_t events;
    int32_t padding;
};

int32_t wait_for_socket_events(Thread& thread, intptr_t port, SocketEvent* events, int32_t* count) {
    std::vector<ReadyEvent> ready(*count);
    do {
        wait_for(thread, port, false, true);
        *count = take_ready_events(static_cast<int>(port), ready);
    } while (*count == 0);
    if (*count < 0) return call_shim<"ConvertErrorPlatformToPal", int32_t>(thread, errno);
    for (int32_t i = 0; i < *count; ++i) {
        // The framework finds out that a socket has closed by trying to use it.
        events[i] = {ready[i].data,
                     (ready[i].readable || ready[i].closed ? SocketEvent::read : 0) |
                         (ready[i].writable || ready[i].closed ? SocketEvent::write : 0) |
                         (ready[i].read_closed ? SocketEvent::read_closed : 0) |
                         (ready[i].failed ? SocketEvent::error : 0),
                     0};
    }
    return shim_error::none;
}

}  // namespace

bool wait_for_descriptors(Thread& thread, std::span<const DescriptorWait> waits, Deadline deadline) {
    const auto wait = [&](const IoWaker& waker, Deadline until) { return poll_descriptors(waits, waker, until); };
    return vm::wait_for_io(thread, wait, deadline);
}

void add_shim_waits_natives(Natives& natives) {
    natives.add({
        as_guest<"Open", open>(),
        as_guest<"Read", read>(),
        as_guest<"Write", write>(),
        as_guest<"CopyFile", copy_file>(),
        as_guest<"Receive", transfer_bytes<"Receive", false>>(),
        as_guest<"Send", transfer_bytes<"Send", true>>(),
        as_guest<"ReceiveMessage", transfer_message<"ReceiveMessage", false>>(),
        as_guest<"SendMessage", transfer_message<"SendMessage", true>>(),
        as_guest<"SendFile", send_file>(),
        as_guest<"Accept", accept>(),
        as_guest<"Connect", connect>(),
        as_guest<"Connectx", connect_with_data>(),
        as_guest<"Poll", poll>(),
        as_guest<"ReadEvents", read_network_changes>(),
        as_guest<"WaitForSocketEvents", wait_for_socket_events>(),
    });
}

}  // namespace kiln::corelib
