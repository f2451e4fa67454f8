#include "os/descriptors.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "os/errno_guard.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace kiln {
namespace {

static_assert(sizeof(DescriptorWait) == sizeof(pollfd) && DescriptorWait::readable == POLLIN &&
              DescriptorWait::writable == POLLOUT);

sigset_t broken_pipe_signal() {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGPIPE);
    return set;
}

}  // namespace

bool poll_descriptors(std::span<DescriptorWait> waits, Deadline deadline) {
    uint64_t left = deadline - std::min(deadline, monotonic_now());
    timespec timeout{static_cast<time_t>(left / nanoseconds_per_second),
                     static_cast<long>(left % nanoseconds_per_second)};
    int count = ppoll(reinterpret_cast<pollfd*>(waits.data()), waits.size(),
                      deadline == no_deadline ? nullptr : &timeout, nullptr);
    if (count < 0 && errno != EINTR) fail("cannot wait for a descriptor: {}", std::strerror(errno));
    return count > 0;
}

bool may_block(int descriptor) {
    int flags = fcntl(descriptor, F_GETFL);
    return flags >= 0 && (flags & O_NONBLOCK) == 0;
}

bool is_regular_file(int descriptor) {
    struct stat status {};
    return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

bool is_shut_down_for_reading(int socket) {
    pollfd wait{socket, POLLRDHUP, 0};
    return poll(&wait, 1, 0) > 0 && (wait.revents & POLLRDHUP) != 0;
}

void set_blocking(int descriptor, bool blocking) {
    ErrnoGuard keep_errno;
    int flags = fcntl(descriptor, F_GETFL);
    fcntl(descriptor, F_SETFL, blocking ? flags & ~O_NONBLOCK : flags | O_NONBLOCK);
}

Deadline socket_deadline(int descriptor, bool sending) {
    timeval timeout{};
    socklen_t size = sizeof timeout;
    getsockopt(descriptor, SOL_SOCKET, sending ? SO_SNDTIMEO : SO_RCVTIMEO, &timeout, &size);
    uint64_t nanoseconds =
        static_cast<uint64_t>(timeout.tv_sec) * nanoseconds_per_second + static_cast<uint64_t>(timeout.tv_usec) * 1000;
    return nanoseconds == 0 ? no_deadline : monotonic_now() + nanoseconds;
}

uint64_t file_identity(int descriptor) {
    struct stat status {};
    return fstat(descriptor, &status) == 0 ? hash_mix(hash_mix(0, status.st_dev), status.st_ino) | 1 : 0;
}

void close_descriptor(int descriptor) { close(descriptor); }

int take_ready_events(int descriptor, std::span<ReadyEvent> events) {
    std::array<epoll_event, 256> ready;
    int count = epoll_wait(descriptor, ready.data(), static_cast<int>(std::min(events.size(), ready.size())), 0);
    for (int i = 0; i < count; ++i) {
        auto has = [&](uint32_t bit) { return (ready[i].events & bit) != 0; };
        events[i] = {ready[i].data.u64, has(EPOLLIN), has(EPOLLOUT), has(EPOLLRDHUP), has(EPOLLHUP), has(EPOLLERR)};
    }
    return count < 0 && errno == EINTR ? 0 : count;
}

WakeDescriptor::~WakeDescriptor() {
    if (descriptor_ >= 0) close(descriptor_);
}

int WakeDescriptor::get() {
    if (descriptor_ < 0) descriptor_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (descriptor_ < 0) fail("cannot create an event descriptor: {}", std::strerror(errno));
    return descriptor_;
}

void WakeDescriptor::wake() const { eventfd_write(descriptor_, 1); }

void WakeDescriptor::drain() const {
    eventfd_t ignored;
    eventfd_read(descriptor_, &ignored);
}

void ignore_broken_pipes() { signal(SIGPIPE, SIG_IGN); }

BrokenPipeGuard::BrokenPipeGuard() {
    sigset_t set = broken_pipe_signal(), earlier;
    pthread_sigmask(SIG_BLOCK, &set, &earlier);
    was_blocked_ = sigismember(&earlier, SIGPIPE) == 1;
}

BrokenPipeGuard::~BrokenPipeGuard() {
    if (was_blocked_) return;
    ErrnoGuard keep_errno;
    sigset_t set = broken_pipe_signal();
    timespec at_once{};
    sigtimedwait(&set, nullptr, &at_once);  // a write that got part of the way succeeds, yet raises it too
    pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
}

int open_process_descriptor(int process_id) { return static_cast<int>(syscall(SYS_pidfd_open, process_id, 0)); }

bool child_has_ended(int process_id) {
    siginfo_t info{};
    return waitid(P_PID, static_cast<id_t>(process_id), &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

void kill_and_reap(int process_descriptor) {
    constexpr auto by_descriptor = static_cast<idtype_t>(3);  // P_PIDFD, which older C libraries lack
    siginfo_t info{};
    if (syscall(SYS_pidfd_send_signal, process_descriptor, SIGKILL, nullptr, 0) != 0) return;
    while (waitid(by_descriptor, static_cast<id_t>(process_descriptor), &info, WEXITED) != 0 && errno == EINTR) {
    }
}

}  // namespace kiln
