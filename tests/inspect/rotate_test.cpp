#include "inspect/jit_fixtures.hpp"

namespace kiln::inspect {
namespace {

/// The mnemonics of each method's rotates and shifts.
std::vector<std::pair<std::string, std::string>> shifts_of(std::string_view type) {
    Runtime runtime;
    std::vector<std::pair<std::string, std::string>> methods;
    for (const Compilation& method : compile(runtime.load("tests/inspect/rotates.cs"), type)) {
        std::string mnemonics;
        for (const Compilation::Line& line : method.lines) {
            const std::string start = line.text.substr(0, 3);
            if (start == "rol" || start == "ror" || start == "shl" || start == "shr" || start == "sar")
                mnemonics += start;
        }
        methods.emplace_back(text_of(method), mnemonics);
    }
    return methods;
}

TEST(Rotates, ToTheLeftAreOneInstruction) {
    const auto methods = shifts_of("Left");
    EXPECT_EQ(methods.size(), 17U);
    for (const auto& [listing, shifts] : methods) {
        const bool may_be_reversed = listing.find("Constant") != listing.npos;
        EXPECT_TRUE(shifts == "rol" || (may_be_reversed && shifts == "ror")) << listing;
    }
}

TEST(Rotates, ToTheRightAreOneInstruction) {
    const auto methods = shifts_of("Right");
    EXPECT_EQ(methods.size(), 6U);
    for (const auto& [listing, shifts] : methods) EXPECT_EQ(shifts, "ror") << listing;
}

TEST(Rotates, LookAlikesKeepTheirShifts) {
    const auto methods = shifts_of("LookAlike");
    EXPECT_EQ(methods.size(), 10U);
    for (const auto& [listing, shifts] : methods) {
        EXPECT_EQ(shifts.find("rol"), shifts.npos) << listing;
        EXPECT_EQ(shifts.find("ror"), shifts.npos) << listing;
        EXPECT_FALSE(shifts.empty()) << listing;
    }
}

}  // namespace
}  // namespace kiln::inspect
