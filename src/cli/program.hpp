#pragma once

#include <functional>
#include <kiln/runtime.hpp>

#include "cli/command.hpp"

namespace kiln::cli {

/// The framework beside this executable if `kiln pack` put one there; else empty, for the usual search.
std::string packed_framework();

/// The options of the commands that run a PROGRAM as the whole process.
class ProgramRunner {
public:
    /// Declares the options and PROGRAM.
    explicit ProgramRunner(Arguments& arguments);

    /// Gives the program the settings and the dependencies of this assembly.
    void run_within(std::string application) { application_ = std::move(application); }

    /// Declares `--watch`.
    void offer_watching(Arguments& arguments);

    /// Loads the program, and ends the process with the status that `action` returns, or that its failure calls for.
    [[noreturn]] void run(const std::function<int(const Assembly&)>& action) const;

private:
    Options options_for(const std::string& assembly) const;

    std::string program_;
    std::string application_;
    std::string tier_ = "auto";
    double timeout_ = 0;
    uint64_t heap_mebibytes_ = 0;
    uint64_t memory_mebibytes_ = 0;
    double max_pause_milliseconds_ = Options().max_pause / std::chrono::milliseconds(1);
    bool skips_cache_ = false;
    bool fills_framework_cache_ = false;
    bool statistics_ = false;
    bool symbols_ = false;
    bool why_loaded_ = false;
    bool debuggable_ = false;
    std::optional<double> debugger_wait_;
    bool watches_ = false;
};

}  // namespace kiln::cli
