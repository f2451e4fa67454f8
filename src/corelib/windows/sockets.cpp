// A guest's calls on blocking sockets. A transfer becomes an overlapped operation, which can be cancelled. The other
// calls first wait for the socket to be ready, in short slices.

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <unordered_set>
#include <vector>

#include "corelib/windows/win32.hpp"
#include "os/last_error.hpp"

#define KILN_WINSOCK(name) KILN_IMPORT("ws2_32.dll", name)

namespace kiln::corelib {
namespace {

struct Waiter {
    std::vector<SOCKET> sockets;
    std::atomic<bool> is_cancelled{false};
};

struct Sockets : vm::Part {
    explicit Sockets(vm::Runtime&) {}

    std::mutex mutex;                         ///< Guards what follows.
    std::unordered_set<SOCKET> non_blocking;  ///< The system cannot be asked.
    std::vector<Waiter*> waiters;
};

/// Keeps the last error, which the framework has yet to read.
template <class Use>
auto with_sockets(Thread& thread, Use use) {
    const LastErrorGuard keep_error;
    auto& all = thread.runtime.part<Sockets>();
    const std::lock_guard lock(all.mutex);
    return use(all);
}

bool is_blocking(Thread& thread, SOCKET socket) {
    return with_sockets(thread, [&](Sockets& all) { return !all.non_blocking.contains(socket); });
}

void note_mode(Thread& thread, SOCKET socket, bool blocks) {
    with_sockets(thread, [&](Sockets& all) {
        blocks ? void(all.non_blocking.erase(socket)) : void(all.non_blocking.insert(socket));
    });
}

int fail_with(DWORD error) {
    SetLastError(error);
    return SOCKET_ERROR;
}

int control(Thread& thread, SOCKET socket, long command, u_long* argument) {
    const int result = KILN_WINSOCK(ioctlsocket)(socket, command, argument);
    if (result == 0 && command == static_cast<long>(FIONBIO)) note_mode(thread, socket, *argument == 0);
    return result;
}

int close(Thread& thread, SOCKET socket) {
    const bool blocks = is_blocking(thread, socket);
    note_mode(thread, socket, true);
    const int result = call_blocking(thread, KILN_WINSOCK(closesocket), socket);
    if (result != 0) note_mode(thread, socket, blocks);
    return result;
}

int option_of(SOCKET socket, int name) {
    int value = 0, size = sizeof value;
    KILN_WINSOCK(getsockopt)(socket, SOL_SOCKET, name, reinterpret_cast<char*>(&value), &size);
    return value;
}

/// Calls `start` with an operation, and waits for that as long as the socket's option `timeout` allows. Gives 0 or
/// `SOCKET_ERROR`.
template <class Start>
int run_overlapped(Thread& thread, SOCKET socket, int timeout, DWORD* count, DWORD* flags, Start start) {
    const OwnedHandle event = create_event();
    const HANDLE done = event.get();
    OVERLAPPED operation = {};
    // The low bit keeps the operation from the socket's completion port.
    operation.hEvent = reinterpret_cast<HANDLE>(reinterpret_cast<uintptr_t>(done) | 1);
    if (call_blocking(thread, start, &operation) == 0) return 0;
    if (GetLastError() != WSA_IO_PENDING) return SOCKET_ERROR;
    const auto cancel = [&] {
        CancelIoEx(reinterpret_cast<HANDLE>(socket), &operation);
        call_blocking(thread, WaitForSingleObject, done, INFINITE);
    };
    const int milliseconds = option_of(socket, timeout);
    bool is_late = false;
    try {
        is_late = wait_for_objects(thread, {&done, 1}, false, deadline_after(milliseconds > 0 ? milliseconds : -1),
                                   vm::Wait::plain) == WAIT_TIMEOUT;
    } catch (...) {
        cancel();
        throw;
    }
    if (is_late) cancel();
    if (KILN_WINSOCK(WSAGetOverlappedResult)(socket, &operation, count, FALSE, flags)) return 0;
    return GetLastError() != WSA_OPERATION_ABORTED ? SOCKET_ERROR : fail_with(is_late ? WSAETIMEDOUT : WSAEINTR);
}

int receive_buffers(Thread& thread, SOCKET socket, WSABUF* buffers, DWORD buffer_count, DWORD* count, DWORD* flags,
                    OVERLAPPED* own, LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
    const auto start = [&](OVERLAPPED* operation) {
        return KILN_WINSOCK(WSARecv)(socket, buffers, buffer_count, count, flags, operation, routine);
    };
    if (own != nullptr || !is_blocking(thread, socket)) return call_blocking(thread, start, own);
    return run_overlapped(thread, socket, SO_RCVTIMEO, count, flags, start);
}

int send_buffers(Thread& thread, SOCKET socket, WSABUF* buffers, DWORD buffer_count, DWORD* count, DWORD flags,
                 OVERLAPPED* own, LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
    const auto start = [&](OVERLAPPED* operation) {
        return KILN_WINSOCK(WSASend)(socket, buffers, buffer_count, count, flags, operation, routine);
    };
    if (own != nullptr || !is_blocking(thread, socket)) return call_blocking(thread, start, own);
    DWORD unused = 0;
    return run_overlapped(thread, socket, SO_SNDTIMEO, count, &unused, start);
}

int receive(Thread& thread, SOCKET socket, char* bytes, ULONG size, DWORD flags) {
    WSABUF buffer{size, bytes};
    DWORD count = 0;
    const int error = receive_buffers(thread, socket, &buffer, 1, &count, &flags, nullptr, nullptr);
    return error != 0 ? error : static_cast<int>(count);
}

int send(Thread& thread, SOCKET socket, char* bytes, ULONG size, DWORD flags) {
    WSABUF buffer{size, bytes};
    DWORD count = 0;
    const int error = send_buffers(thread, socket, &buffer, 1, &count, flags, nullptr, nullptr);
    return error != 0 ? error : static_cast<int>(count);
}

int receive_from(Thread& thread, SOCKET socket, char* bytes, ULONG size, DWORD flags, sockaddr* from, int* from_size) {
    WSABUF buffer{size, bytes};
    DWORD count = 0;
    const auto start = [&](OVERLAPPED* operation) {
        return KILN_WINSOCK(WSARecvFrom)(socket, &buffer, 1, &count, &flags, from, from_size, operation, nullptr);
    };
    const int error = is_blocking(thread, socket) ? run_overlapped(thread, socket, SO_RCVTIMEO, &count, &flags, start)
                                                  : call_blocking(thread, start, nullptr);
    return error != 0 ? error : static_cast<int>(count);
}

int send_to(Thread& thread, SOCKET socket, char* bytes, ULONG size, DWORD flags, const sockaddr* to, int to_size) {
    WSABUF buffer{size, bytes};
    DWORD count = 0;
    const auto start = [&](OVERLAPPED* operation) {
        return KILN_WINSOCK(WSASendTo)(socket, &buffer, 1, &count, flags, to, to_size, operation, nullptr);
    };
    const int error = is_blocking(thread, socket) ? run_overlapped(thread, socket, SO_SNDTIMEO, &count, &flags, start)
                                                  : call_blocking(thread, start, nullptr);
    return error != 0 ? error : static_cast<int>(count);
}

Bool send_file(Thread& thread, SOCKET socket, HANDLE file, DWORD size, DWORD block_size, OVERLAPPED* own, void* buffers,
               DWORD flags) {
    using Transmit = BOOL(SOCKET, HANDLE, DWORD, DWORD, OVERLAPPED*, void*, DWORD);
    const auto start = [&](OVERLAPPED* operation) {
        const auto transmit = KILN_IMPORT_AS(Transmit, "mswsock.dll", TransmitFile);
        return transmit(socket, file, size, block_size, operation, buffers, flags) ? 0 : SOCKET_ERROR;
    };
    DWORD count = 0, unused = 0;
    return (own != nullptr ? call_blocking(thread, start, own)
                           : run_overlapped(thread, socket, SO_SNDTIMEO, &count, &unused, start)) == 0;
}

/// The framework's sets may be longer than `FD_SETSIZE`.
SOCKET* members_of(fd_set* set) { return reinterpret_cast<SOCKET*>(set) + 1; }

int select(Thread& thread, int /*ignored*/, fd_set* readable, fd_set* writable, fd_set* failed,
           const timeval* timeout) {
    constexpr DWORD slice_in_milliseconds = 10;
    fd_set* const sets[] = {readable, writable, failed};
    u_int sizes[std::size(sets)] = {};
    Waiter waiter;
    for (size_t i = 0; i < std::size(sets); ++i) {
        if (sets[i] == nullptr) continue;
        sizes[i] = sets[i]->fd_count;
        waiter.sockets.insert(waiter.sockets.end(), members_of(sets[i]), members_of(sets[i]) + sizes[i]);
    }
    const auto withdraw = [&](Waiter*) {
        with_sockets(thread, [&](Sockets& all) { std::erase(all.waiters, &waiter); });
    };
    const std::unique_ptr<Waiter, decltype(withdraw)> registration(&waiter, withdraw);
    with_sockets(thread, [&](Sockets& all) { all.waiters.push_back(&waiter); });

    const Deadline deadline = timeout == nullptr ? no_deadline
                                                 : monotonic_now() + timeout->tv_sec * nanoseconds_per_second +
                                                       timeout->tv_usec * uint64_t{1000};
    int result = 0;
    wait_alertably(thread, deadline, vm::Wait::plain, [&](DWORD milliseconds) {
        const SOCKET* next = waiter.sockets.data();
        for (size_t i = 0; i < std::size(sets); next += sizes[i++]) {
            if (sets[i] != nullptr) std::copy_n(next, sets[i]->fd_count = sizes[i], members_of(sets[i]));
        }
        timeval slice{0, static_cast<long>(1000 * std::min(milliseconds, slice_in_milliseconds))};
        result =
            waiter.is_cancelled ? fail_with(WSAEINTR) : KILN_WINSOCK(select)(0, readable, writable, failed, &slice);
        return result != 0;
    });
    return result;
}

SOCKET accept(Thread& thread, SOCKET listener, sockaddr* address, int* size) {
    const auto attempt = [&] { return call_blocking(thread, KILN_WINSOCK(accept), listener, address, size); };
    if (!is_blocking(thread, listener)) {
        const SOCKET accepted = attempt();
        if (accepted != INVALID_SOCKET) note_mode(thread, accepted, false);
        return accepted;
    }
    // Threads take turns, because two may have been woken for one connection.
    static std::mutex& turn = *new std::mutex;
    for (;;) {
        fd_set ready{1, {listener}};
        if (select(thread, 0, &ready, nullptr, nullptr, nullptr) == SOCKET_ERROR) return INVALID_SOCKET;
        const vm::Blocking blocking(thread);
        const std::lock_guard lock(turn);
        timeval at_once{};
        if (KILN_WINSOCK(select)(0, &ready, nullptr, nullptr, &at_once) != 0) return attempt();
    }
}

int connect(Thread& thread, SOCKET socket, const sockaddr* address, int size, WSABUF* given, WSABUF* received,
            QOS* quality, QOS* group_quality) {
    const auto attempt = [&] {
        return call_blocking(thread, KILN_WINSOCK(WSAConnect), socket, address, size, given, received, quality,
                             group_quality);
    };
    if (!is_blocking(thread, socket)) return attempt();
    const auto set_non_blocking = [&](u_long value) {
        const LastErrorGuard keep_error;
        KILN_WINSOCK(ioctlsocket)(socket, FIONBIO, &value);
    };
    set_non_blocking(1);
    const int result = attempt();
    set_non_blocking(0);
    if (result == 0 || GetLastError() != WSAEWOULDBLOCK) return result;
    fd_set connected{1, {socket}}, failed{1, {socket}};
    if (select(thread, 0, nullptr, &connected, &failed, nullptr) == SOCKET_ERROR) return SOCKET_ERROR;
    return failed.fd_count == 0 ? 0 : fail_with(option_of(socket, SO_ERROR));
}

}  // namespace

void cancel_socket_waits(Thread& thread, SOCKET socket) {
    with_sockets(thread, [&](Sockets& all) {
        for (Waiter* waiter : all.waiters) {
            if (std::ranges::count(waiter->sockets, socket) != 0) waiter->is_cancelled = true;
        }
    });
}

void add_sockets_natives(Natives& natives) {
    natives.add({
        as_guest<control>(winsock, "ioctlsocket"),
        as_guest<close>(winsock, "closesocket"),
        as_guest<receive_buffers>(winsock, "WSARecv"),
        as_guest<send_buffers>(winsock, "WSASend"),
        as_guest<receive>(winsock, "recv"),
        as_guest<send>(winsock, "send"),
        as_guest<receive_from>(winsock, "recvfrom"),
        as_guest<send_to>(winsock, "sendto"),
        as_guest<send_file>("mswsock.dll", "TransmitFile"),
        as_guest<select>(winsock, "select"),
        as_guest<accept>(winsock, "accept"),
        as_guest<connect>(winsock, "WSAConnect"),
    });
}

}  // namespace kiln::corelib
