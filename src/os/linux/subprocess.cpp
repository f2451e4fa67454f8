#include "os/subprocess.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "support/error.hpp"

namespace kiln {
namespace {

int spawn(pid_t& child, const std::vector<std::string>& command, char* const* environment, int output) {
    std::vector<char*> arguments;
    for (const std::string& argument : command) arguments.push_back(const_cast<char*>(argument.c_str()));
    arguments.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environment);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

std::vector<char*> environment_with(const std::vector<std::string>& variables) {
    std::vector<char*> all;
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) all.push_back(*entry);
    for (const std::string& variable : variables) {
        const std::string_view name(variable.data(), variable.find('=') + 1);
        std::erase_if(all, [&](std::string_view entry) { return entry.starts_with(name); });
        all.push_back(const_cast<char*>(variable.c_str()));
    }
    all.push_back(nullptr);
    return all;
}

}  // namespace

ProcessResult run_process(const std::vector<std::string>& command, const std::vector<std::string>& variables) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) fail("cannot run {}: {}", command[0], std::strerror(errno));
    pid_t child = 0;
    const int error = spawn(child, command, environment_with(variables).data(), ends[1]);
    close(ends[1]);

    if (error != 0) {
        close(ends[0]);
        fail("cannot run {}: {}", command[0], std::strerror(error));
    }

    // A server that the child starts may keep the pipe open, so its end of file is not waited for.
    ProcessResult result;
    int status = 0;
    bool has_ended = false;
    for (char buffer[4096];;) {
        pollfd output{ends[0], POLLIN, 0};
        if (TEMP_FAILURE_RETRY(poll(&output, 1, has_ended ? 0 : 20)) > 0) {
            const ssize_t size = TEMP_FAILURE_RETRY(read(ends[0], buffer, sizeof buffer));
            if (size <= 0) break;
            result.output.append(buffer, size);
        } else if (has_ended) {
            break;
        } else {
            has_ended = waitpid(child, &status, WNOHANG) != 0;
        }
    }
    close(ends[0]);
    if (!has_ended) TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    result.status = WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
    return result;
}

}  // namespace kiln
