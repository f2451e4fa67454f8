#include <numeric>
#include <thread>
#include <utility>

#include "api/fixture.hpp"
#include "api/host_system.hpp"
#include "api/interrupting.hpp"
#include "api/process_state.hpp"
#include "api/semaphore.hpp"

namespace kiln {
namespace {

using namespace std::chrono_literals;

struct Threaded {
    /// Many of its methods never finish their clean-up, so that is given little time.
    explicit Threaded(Options options = {}, std::chrono::milliseconds cleanup_time = 10ms)
        : runtime((options.cleanup_time = cleanup_time, options)),
          assembly(runtime.load(assembly_for("tests/api/threads.cs"))) {}

    std::vector<std::string> methods_of(std::string_view type) const {
        return assembly.function<std::vector<std::string>(std::string_view)>("Cases.Of")(type);
    }

    void expect_interrupted(const std::string& method) { kiln::expect_interrupted(runtime, assembly, method, 20ms); }

    /// A C function that interrupts this runtime.
    auto interrupter() {
        static Runtime* target;
        target = &runtime;
        return +[] { target->interrupt(); };
    }

    Runtime runtime;
    Assembly assembly;
};

TEST(Threads, InterruptEndsEveryKindOfWaitAndLoop) {
    Threaded script;
    const std::vector<std::string> methods = script.methods_of("Stuck");
    EXPECT_GT(methods.size(), 20U);
    for (const std::string& method : methods) {
        script.expect_interrupted(method);
        ASSERT_FALSE(script.runtime.damaged()) << method;
    }
}

TEST(Threads, InterruptCutsFrameworkCodeThatDoesNotReturn) {
    for (const std::string& method : Threaded().methods_of("StuckInFramework")) {
        Threaded script;
        // On a busy machine the interruption may come before the framework has been entered.
        for (int tries = 0; tries < 100 && !script.runtime.damaged(); ++tries) script.expect_interrupted(method);
        EXPECT_TRUE(script.runtime.damaged()) << method;
    }
}

TEST(Threads, InterruptAbandonsTheCompilationOfAScriptsMethod) {
    Threaded script({.tier = Tier::jit});
    const auto call_after = script.assembly.function<int(void (*)())>("Moments.CallAfter");
    EXPECT_THROW(call_after(script.interrupter()), Interrupted);
    Threaded undisturbed({.tier = Tier::jit});
    EXPECT_EQ(undisturbed.assembly.function<int(void (*)())>("Moments.CallAfter")([] {}), 7);
    EXPECT_EQ(script.runtime.statistics().compiled_methods + 1, undisturbed.runtime.statistics().compiled_methods);
    EXPECT_EQ(call_after([] {}), 7);
}

TEST(Threads, InterruptLetsFrameworkCodeFinish) {
    std::vector<int> sorted(1000);
    std::iota(sorted.begin(), sorted.end(), 0);
    Threaded script({.tier = Tier::jit});
    const auto sort_after = script.assembly.function<void(void (*)())>("Moments.SortAfter");
    sort_after([] {});
    EXPECT_THROW(sort_after(script.interrupter()), Interrupted);
    EXPECT_FALSE(script.runtime.damaged());
    EXPECT_EQ(script.assembly.type("Moments").get<std::vector<int>>("Items"), sorted);
}

TEST(Threads, AnOverflowThatNoCallerCanReceiveIsReported) {
    std::string errors;
    Threaded script({.error_output = [&](std::string_view text) { errors += text; }});
    for (const char* method : {"Moments.OverflowOnThread", "Moments.OverflowInCallback"}) {
        script.assembly.function<void()>(method)();
        EXPECT_EQ(std::exchange(errors, ""), "Stack overflow.\n") << method;
    }
}

TEST(Threads, WakeableInputAndOutputKeepTheirMeaning) {
    Threaded script;
    EXPECT_TRUE(script.assembly.function<bool()>("Io.Transfer")());
    EXPECT_EQ(script.assembly.function<std::string()>("Io.Failures")(),
              "TimedOut Shutdown ConnectionRefused IOException");
    EXPECT_EQ(script.assembly.function<int()>("Io.Echo")(), 300'000);
}

TEST(Threads, AFifoOpensOnceBothEndsDo) {
    if (is_windows) GTEST_SKIP() << "Windows has no FIFOs";
    const Threaded script;
    for (bool reader_first : {false, true}) {
        EXPECT_EQ(script.assembly.function<std::string(bool)>("Io.ThroughFifo")(reader_first), "piped");
    }
}

TEST(Threads, AnAbortSkipsFinallyBlocksOnceTheirTimeIsUp) {
    for (Tier tier : {Tier::interpreter, Tier::jit}) {
        Threaded script({.tier = tier});
        script.runtime.bind("Started", [&] { script.runtime.interrupt(); });
        const Type deep = script.assembly.type("Deep");
        EXPECT_THROW(deep.function<void()>("Fill")(), Interrupted);
        EXPECT_GT(deep.get<int>("Tidied"), 0);
        EXPECT_LT(deep.get<int>("Tidied"), deep.get<int>("Entered"));
        EXPECT_FALSE(script.runtime.damaged());
    }
}

TEST(Threads, HostThreadsComeAndGoDuringCollections) {
    for (Tier tier : {Tier::automatic, Tier::jit}) {
        Threaded script({.tier = tier});
        auto work = script.assembly.function<int(int)>("Shared.Work");
        for (int wave = 0; wave < 3; ++wave) {
            std::vector<std::jthread> threads(4);
            for (std::jthread& thread : threads) {
                thread = std::jthread([&] {
                    for (int round = 1; round <= 200; ++round) ASSERT_EQ(work(round), round);
                });
            }
        }
        EXPECT_EQ(script.assembly.type("Shared").get<int>("Total"), 3 * 4 * 200);
        EXPECT_EQ(script.assembly.function<int()>("Shared.LivingCallers")(), 0);
    }
}

TEST(Threads, OverflowEndsEvenIfFinallyBlocksRecurse) {
    for (Tier tier : {Tier::interpreter, Tier::jit}) {
        Threaded script({.tier = tier});
        EXPECT_THROW(script.assembly.function<void()>("Shared.Branch")(), StackOverflow);
        EXPECT_EQ(script.assembly.function<int(int)>("Shared.Work")(1), 1);
    }
}

TEST(Threads, DestructionEndsBusyPoolsFinalizersAndSpawningThreads) {
    const ExpectNothingLeft check;
    for (int round = 0; round < 5; ++round) {
        Threaded script;
        script.assembly.function<void()>("Shared.KeepBusy")();
        std::this_thread::sleep_for(round * round * 5ms);
    }
}

TEST(Threads, OneStuckInNativeCodeDoesNoHarmWhenItReturns) {
    static Semaphore entered, may_return;
    const ExpectNothingLeft check;
    {
        const Threaded script;
        script.assembly.function<void(void (*)())>("Shared.CallOnThread")([] {
            entered.release();
            may_return.acquire();
        });
        entered.acquire();
    }
    may_return.release();
}

}  // namespace
}  // namespace kiln
