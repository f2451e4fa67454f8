// A runtime that is not damaged works in full, whatever its script has done.

#include "api/fixture.hpp"
#include "api/interrupting.hpp"
#include "api/survivor.hpp"

namespace kiln {
namespace {

using namespace std::chrono_literals;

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

}  // namespace
}  // namespace kiln
