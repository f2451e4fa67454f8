#include <unistd.h>

#include <semaphore>
#include <thread>

#include "api/fixture.hpp"
#include "api/process_state.hpp"

namespace kiln {
namespace {

using namespace std::chrono_literals;

struct Threaded {
    explicit Threaded(Tier tier = Tier::automatic)
        : runtime({.tier = tier}), assembly(runtime.load(assembly_for("tests/api/threads.cs"))) {}

    Runtime runtime;
    Assembly assembly;
};

TEST(Threads, InterruptEndsEveryKindOfWaitAndLoop) {
    Threaded script;
    std::counting_semaphore<> started(0);
    script.runtime.bind("Started", [&] { started.release(); });
    for (std::string name : {"Event",
                             "Join",
                             "Queue",
                             "Lock",
                             "Accept",
                             "Receive",
                             "Send",
                             "Poll",
                             "Pipe",
                             "Child",
                             "Allocate",
                             "Sort",
                             "Comparer",
                             "ManyFinallies",
                             "SleepInFinally",
                             "ThrowInFinally",
                             "RethrowEverywhere",
                             "FilterEverywhere",
                             "OpenFifoToRead",
                             "OpenFifoToWrite"}) {
        const std::jthread interrupter([&] {
            started.acquire();
            std::this_thread::sleep_for(20ms);
            script.runtime.interrupt();
        });
        EXPECT_THROW(script.assembly.function<void()>("Stuck." + name)(), Interrupted) << name;
    }
    EXPECT_FALSE(script.runtime.damaged());
}

TEST(Threads, WakeableInputAndOutputKeepTheirMeaning) {
    Threaded script;
    EXPECT_TRUE(script.assembly.function<bool()>("Io.Transfer")());
    EXPECT_EQ(script.assembly.function<std::string()>("Io.Failures")(),
              "TimedOut Shutdown ConnectionRefused IOException");
    EXPECT_EQ(script.assembly.function<int()>("Io.Echo")(), 300'000);
    for (bool reader_first : {false, true}) {
        EXPECT_EQ(script.assembly.function<std::string(bool)>("Io.ThroughFifo")(reader_first), "piped");
    }
}

TEST(Threads, AnAbortSkipsFinallyBlocksOnceTheirTimeIsUp) {
    for (Tier tier : {Tier::interpreter, Tier::jit}) {
        Threaded script(tier);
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
        Threaded script(tier);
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
        Threaded script(tier);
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
    int ends[2];
    ASSERT_EQ(pipe(ends), 0);
    {
        const ExpectNothingLeft check;
        {
            Threaded script;
            script.assembly.function<void(int)>("Shared.ReadOnThread")(ends[0]);
            std::this_thread::sleep_for(100ms);
        }
        close(ends[1]);
    }
    close(ends[0]);
}

}  // namespace
}  // namespace kiln
