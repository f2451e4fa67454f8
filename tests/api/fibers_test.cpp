#include <algorithm>
#include <deque>
#include <kiln/control.hpp>
#include <thread>

#include "api/fiber.hpp"
#include "api/fixture.hpp"
#include "api/host_system.hpp"

namespace kiln {
namespace {

std::string yield(std::string text) {
    if (Fiber::any_is_running()) Fiber::yield();
    return text;
}

class Fibers : public testing::TestWithParam<Tier> {
protected:
    Fibers() { runtime.bind("Yield", yield); }
    ~Fibers() override { Runtime::declare_stack(nullptr, 0); }

    Fiber& add(std::function<void()> body, std::span<char> memory = {}) {
        const auto declared = [body = std::move(body)](Fiber& self) {
            Runtime::declare_stack(self.stack().data(), self.stack().size());
            EXPECT_NO_THROW(body());
        };
        return fibers.emplace_back(declared, memory);
    }

    void add_walker(int id) {
        add([this, id] {
            const std::string n = std::to_string(id);
            EXPECT_EQ(walk(id, 3), n + ".0 " + n + ".1 " + n + ".2");
        });
    }

    /// The thread's own stack makes calls, and collects, between the rounds.
    void run_all() {
        while (!std::ranges::all_of(fibers, &Fiber::is_done)) {
            for (Fiber& fiber : fibers) {
                if (!fiber.is_done()) fiber.resume();
            }
            EXPECT_EQ(walk(-1, 2), "-1.0 -1.1");
        }
        EXPECT_FALSE(runtime.damaged());
    }

    Runtime runtime{{.tier = GetParam()}};
    const Type control = runtime.load("tests/api/control.cs").type("Control");
    const Function<std::string(int, int)> walk = control.function<std::string(int, int)>("Walk");
    std::deque<Fiber> fibers;
};

INSTANTIATE_TEST_SUITE_P(, Fibers, testing::Values(Tier::automatic, Tier::interpreter, Tier::jit), tier_name);

TEST_P(Fibers, MustDeclareTheirStacks) {
    Fiber([&](Fiber&) { EXPECT_ERROR(walk(0, 0), "unknown stack"); }).resume();
}

TEST_P(Fibers, KeepTheirObjectsWhileOthersCollect) {
    for (int round = 0; round < 2; ++round) {
        for (int id = 0; id < 20; ++id) add_walker(id);
        run_all();
        fibers.clear();
    }
}

TEST_P(Fibers, ThrowAndOverflowWhileOthersAreParked) {
    for (const std::string name : {"a", "b"}) {
        add([this, name] {
            EXPECT_EQ(control.function<std::string(std::string)>("YieldWhileThrowing")(name), "finally catch " + name);
        });
        add([this, name] { EXPECT_ERROR(control.function<void(std::string)>("YieldAndThrow")(name), ": " + name); });
        add([this] { EXPECT_THROW(control.function<int(int)>("Recurse")(0), StackOverflow); });
        add_walker(name[0]);
    }
    run_all();
}

TEST_P(Fibers, AreStoppedOneByOneOrAllAtOnce) {
    const auto forever = control.function<void()>("YieldForever");
    std::stop_source source;
    Fiber& limited = add([&] {
        const CallLimit limit(runtime, {.stop = source.get_token()});
        Fiber::yield();
        EXPECT_THROW(forever(), Interrupted);
    });
    Fiber& other = add([&] { EXPECT_THROW(forever(), Interrupted); });
    for (Fiber* fiber : {&limited, &other, &limited}) fiber->resume();
    source.request_stop();
    for (Fiber* fiber : {&other, &limited, &other}) fiber->resume();
    EXPECT_TRUE(limited.is_done());
    EXPECT_FALSE(other.is_done());
    runtime.interrupt();
    other.resume();
    EXPECT_TRUE(other.is_done());
    EXPECT_EQ(control.get<int>("CleanUps"), 2);
}

TEST_P(Fibers, ExcludeEachOtherFromLocks) {
    add([&] { control.function<void()>("YieldInLock")(); }).resume();
    EXPECT_FALSE(control.function<bool()>("GateIsFree")());
    EXPECT_ERROR(Runtime::declare_stack(fibers[0].stack().data(), 4096), "call in progress");
    run_all();
    EXPECT_TRUE(control.function<bool()>("GateIsFree")());
}

TEST_P(Fibers, RunInsideHostFunctionsOnAnyThread) {
    runtime.bind("Host", [&](int value) {
        for (int id = 0; id < 3; ++id) add_walker(id);
        run_all();
        return value;
    });
    EXPECT_EQ(control.function<int(int)>("AroundHost")(1), 2891);
    std::jthread([&] { EXPECT_EQ(control.function<int(int)>("AroundHost")(2), 2892); }).join();
    control.function<void(int)>("OnOwnThread")(3);
    EXPECT_EQ(control.get<int>("CleanUps"), 2893);
}

TEST_P(Fibers, MayHaveALocalArrayForAStack) {
    if (is_windows) GTEST_SKIP() << "Windows allocates the stack of each fiber";
    char memory[512 << 10];
    Fiber& fiber = add([&] { EXPECT_EQ(walk(1, 2), "1.0 1.1"); }, memory);
    fiber.resume();
    runtime.bind("Yield", [&](std::string text) {
        Fiber::any_is_running() ? Fiber::yield() : fiber.is_done() ? void() : fiber.resume();
        return text;
    });
    EXPECT_EQ(walk(2, 3), "2.0 2.1 2.2");
    EXPECT_TRUE(fiber.is_done());
    fibers.clear();
}

TEST_P(Fibers, OutliveAnotherFibersRuntime) {
    add([&] {
        Runtime own;
        own.bind("Yield", yield);
        EXPECT_EQ(own.load("tests/api/control.cs").function<std::string(int, int)>("Control.Walk")(1, 1), "1.0");
    });
    add_walker(2);
    run_all();
}

}  // namespace
}  // namespace kiln
