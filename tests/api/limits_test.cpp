#include <thread>

#include "api/fixture.hpp"
#include "api/interrupting.hpp"
#include "os/thread.hpp"

namespace kiln {
namespace {

using namespace std::chrono_literals;

void expect_interrupted(Script& script, const std::string& mistake) {
    expect_interrupted(script.runtime, script.game, "Game.Mistakes." + mistake, 2ms);
}

void expect_usable(Script& script) {
    EXPECT_FALSE(script.runtime.damaged());
    EXPECT_EQ(script.game.function<std::string(std::string, std::string)>("Game.Rules.Add")("o", "k"), "ok");
}

KILN_IN_EACH_TIER(Limits);

TEST_P(Limits, InterruptStopsEveryLoopAndWait) {
    for (const char* name : {"Loop", "LoopInCatch", "LoopInFinally", "LoopInFilter", "Retry", "Sleep", "WaitOnMonitor",
                             "WaitOnTask", "Tidy"}) {
        expect_interrupted(*this, name);
        expect_usable(*this);
    }
    EXPECT_EQ(game.type("Game.Mistakes").get<std::string>("Trail"), "finally;");
    EXPECT_TRUE(game.function<bool()>("Game.Mistakes.GateIsFree")());
}

TEST_P(Limits, InterruptPassesThroughHostFunctions) {
    runtime.bind("Started", [&] { runtime.interrupt(); });
    runtime.bind("Host", [&](int x) {
        game.function<void()>("Game.Mistakes.Loop")();
        return x;
    });
    EXPECT_THROW(game.function<std::string(int)>("Game.Calls.Caught")(1), Interrupted);
    expect_usable(*this);
}

TEST_P(Limits, RecursionOverflows) {
    EXPECT_THROW(game.function<int(int)>("Game.Mistakes.Recurse")(0), StackOverflow);
    EXPECT_THROW(game.function<int(int)>("Game.Mistakes.RecurseAndCatch")(0), StackOverflow);
    auto once = game.function<int(int)>("Game.Calls.Once");
    runtime.bind("Host", [&](int x) { return once(x) + 1; });
    EXPECT_THROW(once(0), StackOverflow);
    expect_usable(*this);
}

TEST_P(Limits, RecursionOverflowsOnASmallStack) {
    const auto body = [](void* argument) -> void* {
        Script& script = *static_cast<Script*>(argument);
        EXPECT_THROW(script.game.function<int(int)>("Game.Mistakes.Recurse")(0), StackOverflow);
        expect_usable(script);
        return nullptr;
    };
    OsThread thread;
    ASSERT_TRUE(thread.start(body, static_cast<Script*>(this), 128 << 10));
    thread.join();
}

TEST(Stopping, InterruptSparesIdleRuntimesAndBackgroundThreads) {
    Script script;
    script.runtime.interrupt();
    script.game.function<void()>("Game.Mistakes.StartTicking")();
    expect_interrupted(script, "Loop");
    auto ticks = script.game.function<int()>("Game.Mistakes.Ticks");
    for (const int before = ticks(); ticks() < before + 3;) std::this_thread::sleep_for(1ms);
}

TEST(Stopping, TimeoutAppliesToEachCall) {
    Script script({.call_timeout = 300ms, .tier = Tier::jit, .cleanup_time = 50ms});
    script.runtime.bind("Started", [] {});
    const auto add = script.game.function<int(int, int)>("Game.Rules.Add");
    EXPECT_THROW(script.game.function<void()>("Game.Mistakes.LoopInFinally")(), Interrupted);
    EXPECT_THROW(script.game.function<void()>("Game.Mistakes.Sleep")(), Interrupted);
    std::this_thread::sleep_for(350ms);
    EXPECT_EQ(add(1, 2), 3);  // it has no loop or call, so a slow machine cannot interrupt it
    EXPECT_ERROR(Runtime({.call_timeout = -1s}), "timeout");
}

TEST(Stopping, HeapLimitHoldsInOneRuntimeAlone) {
    Script limited({.heap_limit = 16 << 20}), other;
    for (int round = 0; round < 3; ++round) {
        EXPECT_THROW(limited.game.function<void()>("Game.Mistakes.Hoard")(), OutOfMemory);
    }
    auto allocate = limited.game.function<int(int)>("Game.Mistakes.Allocate");
    EXPECT_THROW(allocate(32 << 20), OutOfMemory);
    EXPECT_EQ(allocate(1 << 20), 1 << 20);
    EXPECT_EQ(other.game.function<int(int)>("Game.Mistakes.Allocate")(32 << 20), 32 << 20);
    expect_usable(limited);
}

}  // namespace
}  // namespace kiln
