#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "os/stream.hpp"

namespace kiln {

struct ProcessResult {
    int status = 0;      ///< The exit code, or minus the number of the signal that killed it.
    std::string output;  ///< Standard output and standard error, interleaved.
};

/// Runs `command[0]`, looked up in PATH, with no input and no shell, and waits for it, but not for any process that it
/// leaves running. `variables` are `NAME=VALUE`, and override those of this process.
ProcessResult run_process(const std::vector<std::string>& command, const std::vector<std::string>& variables = {});

/// A process that runs beside this one, and may outlive it. Each function may be called on a thread of its own.
class ChildProcess {
public:
    virtual ~ChildProcess() = default;

    virtual uint32_t id() const = 0;
    virtual Stream& output() = 0;
    virtual Stream& errors() = 0;
    /// As `ProcessResult::status`, if it ends within that time.
    virtual std::optional<int> wait(unsigned milliseconds) = 0;
    virtual void kill() = 0;
};

/// As `run_process`, but does not wait. It starts in `folder`, unless that is empty.
std::unique_ptr<ChildProcess> start_process(const std::vector<std::string>& command,
                                            const std::vector<std::string>& variables, const std::string& folder);

}  // namespace kiln
