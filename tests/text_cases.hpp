#pragma once

// Text tests, with the expected output beside the input. Each file of a folder holds cases of this form:
//
//     === What the case shows | options
//     the input
//     ---
//     the expected output
//
// A case whose title has "(x86-64)" runs only there.
// With KILN_REFRESH=1 the tests rewrite the expected halves instead of checking them.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <kiln/abi.hpp>
#include <string>
#include <vector>

#include "os/files.hpp"

namespace kiln::text_cases {

/// Gives the output for one case, in whole lines.
using Run = std::function<std::string(const std::string& input, const std::string& options)>;

/// Returns the text of one file with the outputs that its cases give now.
inline std::string run_file(const std::string& text, const Run& run, bool compares) {
    std::string refreshed;
    for (size_t start = 0, end = 0; start < text.size(); start = end) {
        size_t input = text.find('\n', start) + 1;
        end = std::min(text.find("\n===", input), text.size() - 1) + 1;
        size_t divider = std::min(text.find("---\n", input), end);
        std::string title = text.substr(start, input - 1 - start);
        SCOPED_TRACE(title);
        size_t bar = title.find("| ");
        std::string options = bar == std::string::npos ? "" : title.substr(bar + 2);
        std::string expected = text.substr(divider, end - divider);
        std::string output = expected;
        if (host_abi != Abi::aarch64 || title.find("(x86-64)") == std::string::npos) {
            EXPECT_NO_THROW(output = "---\n" + run(text.substr(input, divider - input), options) +
                                     (end < text.size() ? "\n" : ""));
        }
        if (compares) {
            EXPECT_EQ(output, expected) << "If the change is intended, run the test with KILN_REFRESH=1.";
        }
        refreshed += text.substr(start, divider - start) + output;
    }
    return refreshed;
}

/// `folder` is relative to the root of the tree.
inline void check(const std::string& folder, const Run& run) {
    const char* variable = std::getenv("KILN_REFRESH");
    bool refreshes = variable != nullptr && std::string_view(variable) == "1";
    std::vector<std::string> names = files::list(folder);
    ASSERT_FALSE(names.empty());
    for (const std::string& name : names) {
        std::string path = folder + '/' + name;
        SCOPED_TRACE(path);
        std::string refreshed = run_file(files::read(path), run, !refreshes);
        if (refreshes) files::write(path, refreshed);
    }
}

}  // namespace kiln::text_cases
