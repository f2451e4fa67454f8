#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "backend/random_program.hpp"
#include "ir/text.hpp"

namespace kiln::backend {
namespace {

/// Returns whether the program ran to its end.
bool check_program(uint64_t seed, bool few_registers) {
    TestRuntime runtime;
    Compiled& program = runtime.declare();
    generate_program(*program.function, seed);
    uint64_t noise = seed;
    Words arguments(program.function->signature.parameters.size());
    for (uint64_t& word : arguments) word = noise = hash_mix(noise, 1);
    Words initial(memory_size / 8);
    for (uint64_t& word : initial) word = noise = hash_mix(noise, 2);

    Words expected_memory = initial;
    arguments[0] = reinterpret_cast<uint64_t>(expected_memory.data());
    std::optional<Words> expected = evaluate_program(*program.function, arguments);

    runtime.compile(program, {.few_registers = few_registers});
    runtime.limit = seed % 2 == 0 ? UINTPTR_MAX : 0;
    Words memory = initial;
    arguments[0] = reinterpret_cast<uint64_t>(memory.data());
    std::optional<Words> results = runtime.call(program, arguments);
    size_t equal_words = std::mismatch(memory.begin(), memory.end(), expected_memory.begin()).first - memory.begin();
    EXPECT_TRUE(results == expected && equal_words == memory.size())
        << "seed " << seed << " of " << program.function->insts.size() << " instructions; memory is right up to byte "
        << equal_words * 8 << "\n"
        << ir::print(*program.function);
    return expected.has_value();
}

/// KILN_RANDOM_PROGRAMS asks for a longer search.
void check_programs(bool few_registers) {
    const char* asked = std::getenv("KILN_RANDOM_PROGRAMS");
    uint64_t count = asked != nullptr ? std::strtoull(asked, nullptr, 10) : 1500;
    uint64_t finished = 0;
    for (uint64_t seed = 1; seed <= count; ++seed) {
        finished += check_program(seed, few_registers);
    }
    EXPECT_GT(finished, count / 2);
}

TEST(RandomPrograms, AgreeWithTheReference) { check_programs(false); }
TEST(RandomPrograms, AgreeWithTheReferenceInFewRegisters) { check_programs(true); }

}  // namespace
}  // namespace kiln::backend
