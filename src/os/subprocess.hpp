#pragma once

#include <string>
#include <vector>

namespace kiln {

struct ProcessResult {
    int status = 0;      ///< The exit code, or the negated number of the signal that ended it.
    std::string output;  ///< Standard output and standard error, interleaved.
};

/// Runs `command[0]`, looked up in PATH, with no input and no shell, and waits for it.
ProcessResult run_process(const std::vector<std::string>& command);

/// Ends a child of this process and reaps it. Does nothing if something else has reaped it.
void kill_child(int process_id);

}  // namespace kiln
