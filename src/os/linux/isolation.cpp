#include "os/isolation.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "os/thread.hpp"
#include "support/error.hpp"

namespace kiln {
namespace {

// The last byte that the child sends says what the others are.
constexpr char returned = 'r';
constexpr char threw = 't';

struct Fault {
    int signal;
    const char* description;
};

constexpr Fault faults[] = {
    {SIGSEGV, "a bad memory access or a privileged instruction (SIGSEGV)"},
    {SIGBUS, "a bad memory access (SIGBUS)"},
    {SIGILL, "an illegal instruction (SIGILL)"},
    {SIGFPE, "a division by zero or another arithmetic fault (SIGFPE)"},
    {SIGTRAP, "a breakpoint (SIGTRAP)"},
};

int parent_pipe = -1;  // set only in a child

[[noreturn]] void reply(const std::string& message) {
    std::fflush(stdout);
    if (FILE* stream = fdopen(parent_pipe, "w")) {
        std::fwrite(message.data(), 1, message.size(), stream);
        std::fclose(stream);
    }
    _exit(0);
}

[[noreturn]] void run_child(int output, const std::function<std::string()>& body) {
    parent_pipe = output;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    for (const Fault& fault : faults) std::signal(fault.signal, SIG_DFL);  // the host's handlers are not ours to run

    std::string message;
    try {
        message = body() + returned;
    } catch (const std::exception& error) {
        message = std::string(error.what()) + threw;
    }
    reply(message);
}

/// Nothing if the deadline passes first.
std::optional<std::string> read_all(int input, Deadline deadline) {
    std::string content;
    for (Deadline now = monotonic_now(); now < deadline; now = monotonic_now()) {
        pollfd readable{input, POLLIN, 0};
        auto milliseconds =
            static_cast<int>(std::min<uint64_t>((deadline - now) / nanoseconds_per_millisecond, 60'000));
        if (poll(&readable, 1, milliseconds + 1) <= 0) continue;
        char buffer[4096];
        ssize_t size = read(input, buffer, sizeof buffer);
        if (size == 0) return content;
        if (size > 0) content.append(buffer, static_cast<size_t>(size));
    }
    return std::nullopt;
}

[[noreturn]] void fail_with_status(std::string_view subject, int status) {
    if (!WIFSIGNALED(status)) fail("{} ended the process, with status {}", subject, WEXITSTATUS(status));
    for (const Fault& fault : faults) {
        if (fault.signal == WTERMSIG(status)) fail("{} faulted: {}", subject, fault.description);
    }
    fail("{} was ended by a signal: {}", subject, strsignal(WTERMSIG(status)));
}

}  // namespace

std::string run_isolated(std::string_view subject, double seconds, const std::function<std::string()>& body) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) fail("cannot make a pipe: {}", std::strerror(errno));
    std::fflush(stdout);
    pid_t child = fork();
    int cause = errno;
    if (child == 0) run_child(ends[1], body);
    close(ends[1]);
    Deadline deadline = monotonic_now() + static_cast<uint64_t>(std::min(seconds, 1e9) * 1e9);
    std::optional<std::string> message = child < 0 ? std::nullopt : read_all(ends[0], deadline);
    close(ends[0]);
    if (child < 0) fail("cannot start a process: {}", std::strerror(cause));

    // A child that is already dying keeps its status; one that closed the pipe and went on must not be waited for.
    kill(child, SIGKILL);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    if (!message) fail("{} hangs: it had not finished after {:g} seconds", subject, seconds);
    if (message->empty()) fail_with_status(subject, status);
    char outcome = message->back();
    message->pop_back();
    if (outcome == threw) throw Error(*message);
    return *message;
}

void give_up(const char* message) {
    if (parent_pipe >= 0) reply(std::string(message) + threw);
    std::fprintf(stderr, "kiln: %s\n", message);
    std::abort();
}

}  // namespace kiln
