// Each file of cases/ holds cases of this form; KILN_REFRESH=1 rewrites the expected halves.
//
//     === What the case shows | pass pass ...     (no pass: the whole pipeline)
//     the input
//     ---
//     the expected output

#include "ir/text.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <sstream>

#include "opt/optimizer.hpp"
#include "support/files.hpp"

namespace kiln::opt {
namespace {

/// Every lookup gives the sum of type and key; every object has a reference and an integer.
class FixedOracle final : public Oracle {
    bool lookup(void* type, void* key, uintptr_t& value) override {
        value = reinterpret_cast<uintptr_t>(type) + reinterpret_cast<uintptr_t>(key);
        return true;
    }

    const ir::Layout* object_layout(void*) override {
        static constexpr ir::Leaf leaves[] = {{8, ir::Access::ref}, {16, ir::Access::i32}};
        static constexpr ir::Layout layout{24, 8, true, leaves};
        return &layout;
    }
};

std::string optimized(const std::string& input, const std::string& passes) {
    Arena arena;
    ir::Function function(arena);
    ir::parse(input, function);
    FixedOracle oracle;
    Options options{.oracle = &oracle, .verify = true};
    std::istringstream names(passes);
    for (std::string name; names >> name;) run_pass(function, name, options);
    if (passes.empty()) optimize(function, options);
    return ir::print(function, ir::Numbering::compact);
}

/// Returns the file with the outputs that its cases give now.
std::string run_cases(const std::string& text) {
    std::string refreshed;
    for (size_t start = 0, end = 0; start < text.size(); start = end) {
        size_t input = text.find('\n', start) + 1;
        end = std::min(text.find("\n===", input), text.size() - 1) + 1;
        size_t divider = std::min(text.find("---\n", input), end);
        std::string title = text.substr(start, input - 1 - start);
        SCOPED_TRACE(title);
        std::string passes = title.find('|') == std::string::npos ? "" : title.substr(title.find('|') + 1);
        std::string output =
            "---\n" + optimized(text.substr(input, divider - input), passes) + (end < text.size() ? "\n" : "");
        EXPECT_EQ(output, text.substr(divider, end - divider));
        refreshed += text.substr(start, divider - start) + output;
    }
    return refreshed;
}

TEST(Passes, GiveTheExpectedText) {
    const std::string folder = "tests/opt/cases/";
    std::vector<std::string> names = files::list(folder);
    ASSERT_FALSE(names.empty());
    for (const std::string& name : names) {
        SCOPED_TRACE(name);
        std::string refreshed = run_cases(files::read(folder + name));
        if (std::getenv("KILN_REFRESH")) files::write(folder + name, refreshed);
    }
}

}  // namespace
}  // namespace kiln::opt
