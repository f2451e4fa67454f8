#pragma once

#include <gtest/gtest.h>

#include <kiln/runtime.hpp>

namespace kiln {

inline const std::string& script_path() {
    static const std::string path = assembly_for("tests/api/script.cs");
    return path;
}

struct Script {
    explicit Script(const Options& options = {}) : runtime(options), game(runtime.load(script_path())) {}

    Runtime runtime;
    Assembly game;
};

/// Runs a test in each tier.
class InEachTier : public testing::TestWithParam<Tier>, protected Script {
protected:
    InEachTier() : Script({.tier = GetParam(), .cleanup_time = std::chrono::milliseconds(100)}) {}
};

inline std::string tier_name(const testing::TestParamInfo<Tier>& tier) {
    return tier.param == Tier::automatic ? "auto" : tier.param == Tier::jit ? "jit" : "interp";
}

#define KILN_IN_EACH_TIER(suite) \
    using suite = InEachTier;    \
    INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(Tier::automatic, Tier::interpreter, Tier::jit), tier_name)

template <class E = Error, class Action>
testing::AssertionResult fails_with(std::string_view part, Action action) {
    try {
        action();
    } catch (const E& error) {
        if (std::string_view(error.what()).find(part) != std::string_view::npos) return testing::AssertionSuccess();
        return testing::AssertionFailure() << "no `" << part << "` in: " << error.what();
    }
    return testing::AssertionFailure() << "nothing was thrown";
}

#define EXPECT_ERROR(expression, part) EXPECT_TRUE(fails_with(part, [&] { expression; }))

}  // namespace kiln
