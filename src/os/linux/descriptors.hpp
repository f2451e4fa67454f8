#pragma once

#include <cstdint>
#include <span>

#include "os/io_waker.hpp"
#include "os/thread.hpp"

// File descriptors, for code that has to wait for them without getting stuck.

namespace kiln {

struct DescriptorWait {
    static constexpr int16_t readable = 1;
    static constexpr int16_t writable = 4;

    int32_t descriptor;
    int16_t wanted;
    int16_t happened = 0;  ///< May also tell of an error, or of the other end closing.
};

/// Returns whether anything happened. May give up before the deadline.
bool poll_descriptors(std::span<DescriptorWait> waits, Deadline deadline);

/// The same, but the waker ends the wait too, and is then reset. Does not say what happened.
bool poll_descriptors(std::span<const DescriptorWait> waits, const IoWaker& waker, Deadline deadline);

/// Whether reading or writing waits for another party, as it does on most pipes, sockets and terminals.
bool may_block(int descriptor);
bool is_regular_file(int descriptor);
bool is_shut_down_for_reading(int socket);
void set_blocking(int descriptor, bool blocking);

/// When a socket's timeout for receiving or for sending would end, if it began now.
Deadline socket_deadline(int descriptor, bool sending);

/// Tells an open file from another that has been given the same descriptor since. 0 if the descriptor is closed.
uint64_t file_identity(int descriptor);
void close_descriptor(int descriptor);

struct ReadyEvent {
    uint64_t data;
    bool readable, writable, read_closed, closed, failed;
};

/// Takes what an epoll descriptor has ready, without waiting. Returns the count, or -1 with `errno` set.
int take_ready_events(int descriptor, std::span<ReadyEvent> events);

/// While it lasts, writing to a broken pipe on this thread fails with `EPIPE` instead of raising a signal.
class BrokenPipeGuard {
public:
    BrokenPipeGuard();
    BrokenPipeGuard(const BrokenPipeGuard&) = delete;
    BrokenPipeGuard& operator=(const BrokenPipeGuard&) = delete;
    ~BrokenPipeGuard();

private:
    bool was_blocked_;
};

}  // namespace kiln
