// A runtime that is not damaged works in full, whatever its script has done.

#include <sys/wait.h>
#include <unistd.h>

#include <optional>

#include "api/fixture.hpp"
#include "api/interrupting.hpp"

namespace kiln {
namespace {

using namespace std::chrono_literals;

struct Survivor {
    explicit Survivor(Options options)
        : runtime((
              options.error_output = [](std::string_view) {}, options)),
          assembly(runtime.load(assembly_for("tests/api/survival.cs"))) {}

    void call(const std::string& method) const { assembly.function<void()>(method)(); }

    void expect_healthy() const {
        ASSERT_FALSE(runtime.damaged());
        call("Health.Check");
    }

    Runtime runtime;
    Assembly assembly;
};

using Survival = testing::TestWithParam<Tier>;
INSTANTIATE_TEST_SUITE_P(, Survival, testing::Values(Tier::automatic, Tier::interpreter, Tier::jit), tier_name);

TEST_P(Survival, ThePoolAndTimersOutliveExit) {
    const Survivor script({.tier = GetParam()});
    for (const char* name : {"Exit", "Assert", "ExitInPool", "ExitInTimer", "ExitWhilePoolLoops"}) {
        SCOPED_TRACE(name);
        script.expect_healthy();
        EXPECT_THROW(script.call(std::string("Mistakes.") + name), Exited);
    }
    script.expect_healthy();
}

TEST_P(Survival, ThePoolAndTimersOutliveFailedWork) {
    const Survivor script({.tier = GetParam()});
    for (const char* name :
         {"AsyncVoid", "ThrowInPool", "ThrowInWait", "ThrowInTimer", "OverflowInPool", "OverflowInTask"}) {
        SCOPED_TRACE(name);
        script.call(std::string("Mistakes.") + name);
        script.expect_healthy();
    }
}

TEST_P(Survival, AnOverflowLetsFrameworkCodeFinish) {
    const Survivor script({.tier = GetParam()});
    EXPECT_THROW(script.call("Mistakes.OverflowWhileQueueing"), StackOverflow);
    script.expect_healthy();
}

TEST_P(Survival, AWaitForAFrameworkLockFinishesOrCountsAsDamage) {
    Survivor script({.tier = GetParam()});
    expect_interrupted(script.runtime, script.assembly, "Locks.LookUpMessage", 5ms);
    if (!script.runtime.damaged()) script.call("Locks.LookUpMessageAgain");

    Survivor stuck({.tier = GetParam()});
    expect_interrupted(stuck.runtime, stuck.assembly, "Locks.LookUpMessageInVain", 5ms);
    EXPECT_TRUE(stuck.runtime.damaged());
}

TEST_P(Survival, AWaitForALockOfTheScriptsOwnIsNoDamage) {
    Survivor script({.tier = GetParam()});
    for (const char* name : {"Locks.WaitForLazy", "Locks.WaitForMonitor", "Locks.WaitForLock"}) {
        expect_interrupted(script.runtime, script.assembly, name, 5ms);
        script.expect_healthy();
    }
}

TEST_P(Survival, TimersOutliveAFullHeap) {
    for (const bool callback_allocates : {false, true}) {
        const Survivor script({.heap_limit = 2 << 20, .tier = GetParam()});
        script.assembly.function<void(bool)>("FullHeap.WhileATimerRuns")(callback_allocates);
        script.expect_healthy();
    }
}

TEST(Survivals, ADatagramSocketReportsItsShutdown) {
    EXPECT_EQ(Survivor({}).assembly.function<int()>("Sockets.ReceiveAfterShutdown")(), 0);
}

bool has_succeeded(pid_t child) {
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
}

TEST(Survivals, AChildOfForkIsRefusedItsParentsRuntime) {
    std::optional<Survivor> script(std::in_place, Options{.call_timeout = std::chrono::hours(1)});
    const auto add = script->assembly.function<int(int, int)>("Forking.Add");
    script->expect_healthy();
    EXPECT_EQ(add(1, 2), 3);
    pid_t child = fork();
    if (child == 0) {
        const bool refused = fails_with("child of fork", [&] { add(1, 2); }) && script->runtime.damaged();
        script.reset();
        _exit(refused && Survivor({.tier = Tier::jit}).assembly.function<int(int, int)>("Forking.Add")(1, 2) == 3 ? 0
                                                                                                                  : 1);
    }
    EXPECT_TRUE(has_succeeded(child));

    script->runtime.bind("Fork", [&] { child = fork(); });
    const bool refused = fails_with("child of fork", [&] { script->call("Forking.ForkThenCount"); });
    if (child == 0) _exit(refused ? 0 : 1);
    EXPECT_FALSE(refused);
    EXPECT_TRUE(has_succeeded(child));
    script->expect_healthy();
}

}  // namespace
}  // namespace kiln
