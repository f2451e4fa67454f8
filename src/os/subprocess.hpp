#pragma once

#include <string>
#include <vector>

namespace kiln {

struct ProcessResult {
    int status = 0;      ///< The exit code, or minus the number of the signal that killed it.
    std::string output;  ///< Standard output and standard error, interleaved.
};

/// Runs `command[0]`, looked up in PATH, with no input and no shell, and waits for it, but not for any process that it
/// leaves running. `variables` are `NAME=VALUE`, and override those of this process.
ProcessResult run_process(const std::vector<std::string>& command, const std::vector<std::string>& variables = {});

}  // namespace kiln
