#include "os/subprocess.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "support/error.hpp"

namespace kiln {
namespace {

int spawn(pid_t& child, const std::vector<std::string>& command, int output) {
    std::vector<char*> arguments;
    for (const std::string& argument : command) arguments.push_back(const_cast<char*>(argument.c_str()));
    arguments.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

}  // namespace

ProcessResult run_process(const std::vector<std::string>& command) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) fail("cannot run {}: {}", command[0], std::strerror(errno));
    pid_t child = 0;
    const int error = spawn(child, command, ends[1]);
    close(ends[1]);

    ProcessResult result;
    char buffer[4096];
    for (ssize_t size; (size = TEMP_FAILURE_RETRY(read(ends[0], buffer, sizeof buffer))) > 0;) {
        result.output.append(buffer, size);
    }
    close(ends[0]);
    if (error != 0) fail("cannot run {}: {}", command[0], std::strerror(error));

    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    result.status = WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
    return result;
}

}  // namespace kiln
