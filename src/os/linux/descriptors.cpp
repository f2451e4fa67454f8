#include "os/linux/descriptors.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <vector>

#include "os/last_error.hpp"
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

bool poll_descriptors(std::span<const DescriptorWait> waits, const IoWaker& waker, Deadline deadline) {
    std::vector<DescriptorWait> all(waits.begin(), waits.end());
    all.push_back({waker.handle(), DescriptorWait::readable});
    poll_descriptors(all, deadline);
    if (all.back().happened != 0) waker.reset();
    return std::any_of(all.begin(), all.end() - 1, [](DescriptorWait wait) { return wait.happened != 0; });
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
    LastErrorGuard keep_error;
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

BrokenPipeGuard::BrokenPipeGuard() {
    sigset_t set = broken_pipe_signal(), earlier;
    pthread_sigmask(SIG_BLOCK, &set, &earlier);
    was_blocked_ = sigismember(&earlier, SIGPIPE) == 1;
}

BrokenPipeGuard::~BrokenPipeGuard() {
    if (was_blocked_) return;
    LastErrorGuard keep_error;
    sigset_t set = broken_pipe_signal();
    timespec at_once{};
    sigtimedwait(&set, nullptr, &at_once);  // a write that got part of the way succeeds, yet raises it too
    pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
}

}  // namespace kiln
