// `Options::memory_limit`, and the host's control of the collector.

#include <algorithm>

#include "api/fixture.hpp"

namespace kiln {
namespace {

using namespace std::chrono_literals;

constexpr size_t limit = 24 << 20;

struct Program {
    explicit Program(const Options& options = {}) : runtime(options), code(runtime.load(path())) {}

    static const std::string& path() {
        static const std::string path = assembly_for("tests/api/memory.cs");
        return path;
    }

    void call(const std::string& name) const { code.function<void()>("Memory." + name)(); }
    std::string ordinary_work() const { return code.function<std::string()>("Memory.Work.Ordinary")(); }

    Runtime runtime;
    Assembly code;
};

struct Hoard {
    const char* name;
    size_t MemoryUse::*kind;  ///< What it uses most of.
    bool is_released;
};

using MemoryLimit = testing::TestWithParam<Hoard>;

INSTANTIATE_TEST_SUITE_P(
    , MemoryLimit,
    testing::Values(Hoard{"Arrays", &MemoryUse::heap, true}, Hoard{"Handles", &MemoryUse::handles, false},
                    Hoard{"GlobalBlocks", &MemoryUse::native, true}, Hoard{"TaskBlocks", &MemoryUse::native, true},
                    Hoard{"GrownBlocks", &MemoryUse::native, true}, Hoard{"Deflaters", &MemoryUse::native, true},
                    Hoard{"BrotliEncoders", &MemoryUse::native, true}, Hoard{"Threads", &MemoryUse::stacks, true},
                    Hoard{"ReflectedTypes", &MemoryUse::types, false},
                    Hoard{"Instantiations", &MemoryUse::types, false},
                    Hoard{"DynamicMethods", &MemoryUse::types, false}),
    [](const auto& info) { return info.param.name; });

TEST_P(MemoryLimit, StopsOneRuntimeWhichStaysUsable) {
    const Hoard hoard = GetParam();
    const Program limited({.memory_limit = limit}), other;
    EXPECT_THROW(limited.call(std::string("Hoard.") + hoard.name), OutOfMemory);
    const MemoryUse full = limited.runtime.memory_use();
    EXPECT_GT(full.total(), limit / 2);
    EXPECT_LT(full.total(), limit / 4 * 5);
    EXPECT_GT(full.*hoard.kind, limit / 8);
    EXPECT_EQ(other.ordinary_work(), "False,True,True");

    limited.call("Hoard.Release");
    EXPECT_TRUE(!hoard.is_released || limited.runtime.memory_use().*hoard.kind < limit / 4);
    EXPECT_EQ(limited.ordinary_work(), "False,True,True");
    EXPECT_FALSE(limited.runtime.damaged());
}

TEST(Memory, AThreadsStackCountsAsItGrows) {
    for (const Tier tier : {Tier::automatic, Tier::interpreter, Tier::jit}) {
        const Program limited({.tier = tier, .memory_limit = limit});
        EXPECT_THROW(limited.call("Hoard.Stack"), OutOfMemory);
        EXPECT_EQ(limited.ordinary_work(), "False,True,True");
        EXPECT_FALSE(limited.runtime.damaged());
    }
}

TEST(Memory, GarbageOfOneKindMakesRoomForAnother) {
    const Program limited({.memory_limit = limit});
    limited.code.function<void(int)>("Memory.Work.TakeTurns")(limit / 3 * 2);
    EXPECT_EQ(limited.code.function<int64_t()>("Memory.Work.Available")(), limit);
}

TEST(Memory, CollectedCodeIsGivenBack) {
    const Program limited({.memory_limit = limit});
    EXPECT_THROW(limited.call("Hoard.DynamicMethods"), OutOfMemory);
    const MemoryUse full = limited.runtime.memory_use();
    limited.call("Hoard.Release");
    const MemoryUse released = limited.runtime.memory_use();
    EXPECT_LT(released.types + released.code, (full.types + full.code) / 2);
}

TEST(Memory, ALimitTooSmallToStartIsAnError) {
    EXPECT_ERROR(Program({.memory_limit = 10'000}).ordinary_work(), "limit");
}

TEST(Memory, UseIsCountedWithoutALimit) {
    const Program program;
    program.ordinary_work();
    const MemoryUse before = program.runtime.memory_use();
    EXPECT_GT(std::min({before.heap, before.handles, before.types, before.code, before.stacks}), 0);
    program.call("Hoard.GlobalBlocks");
    EXPECT_NEAR(program.runtime.memory_use().native - before.native, 200'000'000, 1'000'000);
}

constexpr int64_t sum_of_all_lists = int64_t{1000} * 200 * 201 / 2;

TEST(Pauses, AreReportedWithTheirCause) {
    std::vector<Pause> pauses;
    const Program program({.on_pause = [&](const Pause& pause) {
        pauses.push_back(pause);
        throw std::runtime_error("this is ignored");
    }});
    while (pauses.empty()) program.call("Work.Frame");
    EXPECT_EQ(pauses[0].cause, Pause::Cause::allocation);
    EXPECT_GT(pauses[0].promoted_bytes, 0);
    program.call("Work.Collect");
    EXPECT_EQ(pauses.back().cause, Pause::Cause::request);
    EXPECT_TRUE(pauses.back().finished_full);
    EXPECT_GT(pauses.back().object_bytes, 0);
    const auto longest = std::ranges::max(pauses, {}, &Pause::duration).duration;
    EXPECT_EQ(program.runtime.statistics().longest_pause, longest);
}

TEST(Pauses, StepsDoAllTheWorkIfTheyAreGivenTime) {
    unsigned steps = 0, others = 0, finished = 0;
    Program program({.on_pause = [&](const Pause& pause) {
        ++(pause.cause == Pause::Cause::step ? steps : others);
        finished += pause.finished_full;
    }});
    for (int frame = 0; frame < 400; ++frame) {
        program.call("Work.Frame");
        while (program.runtime.collect_step(10s)) {
        }
    }
    EXPECT_GT(steps, 0);
    EXPECT_GT(finished, 0);
    EXPECT_EQ(others, 0);
    EXPECT_EQ(program.code.function<int64_t()>("Memory.Work.Sum")(), sum_of_all_lists);
}

TEST(Pauses, MaxPauseDividesAFullCollection) {
    const auto pauses_until_third_full = [](std::chrono::duration<double> max_pause) {
        unsigned count = 0, finished = 0;
        const Program program({.max_pause = max_pause, .on_pause = [&](const Pause& pause) {
                                   ++count;
                                   finished += pause.finished_full;
                               }});
        for (int frame = 0; frame < 50 || finished < 3; ++frame) program.call("Work.Frame");
        EXPECT_EQ(program.code.function<int64_t()>("Memory.Work.Sum")(), sum_of_all_lists);
        return count;
    };
    EXPECT_GT(pauses_until_third_full(20us), pauses_until_third_full(0s));
    EXPECT_ERROR(Runtime({.max_pause = -1s}), "pause");
}

}  // namespace
}  // namespace kiln
