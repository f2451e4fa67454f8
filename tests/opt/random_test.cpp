#include <gtest/gtest.h>

#include <cstdlib>

#include "ir/text.hpp"
#include "opt/generator.hpp"
#include "opt/machine.hpp"
#include "opt/optimizer.hpp"

namespace kiln::opt {
namespace {

class NodeOracle final : public Oracle {
    bool lookup(void*, void*, uintptr_t&) override { return false; }

    const ir::Layout* object_layout(void*) override {
        using enum ir::Access;
        static constexpr ir::Leaf leaves[] = {{8, ref}, {16, i32}, {20, i32}, {24, ref}};
        static constexpr ir::Layout layout{sizeof(Node), 8, true, leaves};
        return &layout;
    }
};

uint64_t setting(const char* name, uint64_t otherwise) {
    const char* text = std::getenv(name);
    return text ? std::strtoull(text, nullptr, 10) : otherwise;
}

TEST(RandomPrograms, MeanTheSameOptimized) {
    constexpr uint64_t fuel = 30'000, long_fuel = 600'000, longest_stretch = 300'000;
    uint64_t first = setting("KILN_FIRST_SEED", 0), count = setting("KILN_SEEDS", 2000), compared = 0;
    for (uint64_t seed = first; seed < first + count; ++seed) {
        Arena arena;
        ir::Function original(arena), optimized(arena);
        for (ir::Function* function : {&original, &optimized})
            generate(*function, seed, 1 + static_cast<int>(seed % 24));
        NodeOracle oracle;
        std::string dump;
        SCOPED_TRACE(seed);
        optimize(optimized, {.oracle = &oracle,
                             .verify = true,
                             .skip = "vectorize",
                             .dump_after = count == 1 ? "all" : "",
                             .dump = &dump});
        for (uint64_t input = 0; input < 4; ++input) {
            Outcome expected = run(original, seed * 4 + input, seed % 16 == 1 ? long_fuel : fuel);
            if (expected.kind == Outcome::ran_too_long) continue;
            ASSERT_NE(expected.kind, Outcome::faulted);
            Outcome actual = run(optimized, seed * 4 + input, 2 * long_fuel);
            ASSERT_EQ(actual.kind, expected.kind) << dump;
            ASSERT_EQ(actual.digest, expected.digest) << dump;
            ASSERT_LT(actual.longest_without_poll, longest_stretch) << dump;
            ++compared;
        }
    }
    EXPECT_GT(compared, count);
}

}  // namespace
}  // namespace kiln::opt
