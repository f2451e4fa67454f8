// IR to IR; see text_cases.hpp. The options of a case are the passes to run, or none for the whole pipeline.

#include "ir/text.hpp"

#include <gtest/gtest.h>

#include <sstream>

#include "opt/optimizer.hpp"
#include "text_cases.hpp"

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

TEST(Passes, GiveTheExpectedText) { text_cases::check("tests/opt/cases", optimized); }

}  // namespace
}  // namespace kiln::opt
