#include "os/subprocess.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <mutex>

#include "os/linux/descriptor_stream.hpp"
#include "support/error.hpp"

namespace kiln {
namespace {

int spawn(pid_t& child, const std::vector<std::string>& command, char* const* environment, int output, int errors,
          const std::string& folder = "") {
    std::vector<char*> arguments;
    for (const std::string& argument : command) arguments.push_back(const_cast<char*>(argument.c_str()));
    arguments.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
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

int status_of(int waited) { return WIFSIGNALED(waited) ? -WTERMSIG(waited) : WEXITSTATUS(waited); }

class Child final : public ChildProcess {
public:
    Child(const std::vector<std::string>& command, const std::vector<std::string>& variables,
          const std::string& folder) {
        const OwnedDescriptor output(open_pipe(output_)), errors(open_pipe(errors_));
        const int error = spawn(id_, command, environment_with(variables).data(), output.number, errors.number, folder);
        if (error != 0) fail("cannot run {}: {}", command[0], std::strerror(error));
    }

    uint32_t id() const override { return static_cast<uint32_t>(id_); }
    Stream& output() override { return *output_; }
    Stream& errors() override { return *errors_; }

    std::optional<int> wait(unsigned milliseconds) override {
        if (!status()) usleep(milliseconds * 1000);
        return status();
    }

    void kill() override {
        const std::lock_guard lock(mutex_);
        if (!status_) ::kill(id_, SIGKILL);
    }

private:
    /// Returns the end to write to.
    static int open_pipe(std::optional<DescriptorStream>& reader) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) != 0) fail("cannot make a pipe: {}", std::strerror(errno));
        reader.emplace(ends[0]);
        return ends[1];
    }

    std::optional<int> status() {
        const std::lock_guard lock(mutex_);
        if (int waited = 0; !status_ && waitpid(id_, &waited, WNOHANG) != 0) status_ = status_of(waited);
        return status_;
    }

    pid_t id_ = 0;
    std::optional<DescriptorStream> output_, errors_;
    std::mutex mutex_;  ///< Keeps `kill` from reaching another process that has been given the number.
    std::optional<int> status_;
};

}  // namespace

std::unique_ptr<ChildProcess> start_process(const std::vector<std::string>& command,
                                            const std::vector<std::string>& variables, const std::string& folder) {
    return std::make_unique<Child>(command, variables, folder);
}

ProcessResult run_process(const std::vector<std::string>& command, const std::vector<std::string>& variables) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) fail("cannot run {}: {}", command[0], std::strerror(errno));
    pid_t child = 0;
    const int error = spawn(child, command, environment_with(variables).data(), ends[1], ends[1]);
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
    result.status = status_of(status);
    return result;
}

}  // namespace kiln
