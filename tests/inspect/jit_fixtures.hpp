#pragma once

#include <cstdlib>
#include <kiln/runtime.hpp>

#include "inspect/fixtures.hpp"
#include "os/subprocess.hpp"

namespace kiln::inspect {

inline const std::string jit_sample = "tests/inspect/jit_sample.cs";

inline std::string kiln_command() {
    const char* build = std::getenv("KILN_BUILD_DIR");
    return std::string(build != nullptr ? build : "build") + "/kiln";
}

inline ProcessResult run_kiln(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), kiln_command());
    return run_process(arguments);
}

/// Whether each part comes after the one before it.
inline testing::AssertionResult contains_in_order(std::string_view text, const std::vector<std::string_view>& parts) {
    size_t at = 0;
    for (const std::string_view part : parts) {
        at = text.find(part, at);
        if (at == text.npos) return testing::AssertionFailure() << "no\n" << part << "\nin its place in\n" << text;
        at += part.size();
    }
    return testing::AssertionSuccess();
}

}  // namespace kiln::inspect
