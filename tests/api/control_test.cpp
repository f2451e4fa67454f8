#include <kiln/control.hpp>
#include <thread>

#include "api/fixture.hpp"
#include "api/semaphore.hpp"

namespace kiln {
namespace {

using namespace std::chrono_literals;

/// What `AroundHost` adds to the host's result.
constexpr int digits = 2890;

class Control : public testing::TestWithParam<Tier> {
protected:
    Control() {
        runtime.bind("Started", [this] { started.release(); });
    }

    /// Whether it was by a deadline.
    bool interrupted(const char* method) {
        try {
            control.function<void()>(method)();
        } catch (const Interrupted& error) {
            return error.timed_out();
        }
        ADD_FAILURE() << method << " returned";
        return false;
    }

    Semaphore started;
    Runtime runtime{{.tier = GetParam()}};
    const Type control = runtime.load("tests/api/control.cs").type("Control");
    const Function<int(int)> around_host = control.function<int(int)>("AroundHost");
};

INSTANTIATE_TEST_SUITE_P(, Control, testing::Values(Tier::automatic, Tier::interpreter, Tier::jit), tier_name);

TEST_P(Control, ADeadlineEndsOneCallAndSparesTheOthers) {
    std::jthread other([&] { EXPECT_EQ(control.function<int()>("WaitForRelease")(), 7); });
    started.acquire();
    for (const char* method : {"Loop", "Sleep"}) {
        const CallLimit limit(runtime, {.timeout = 20ms});
        EXPECT_TRUE(interrupted(method));
        EXPECT_TRUE(interrupted(method)) << "a later call in the same scope";
    }
    const auto loop_until = [&](std::chrono::steady_clock::time_point deadline) {
        const CallLimit limit(runtime, {.timeout = 1h, .deadline = deadline});
        control.function<void()>("Loop")();
    };
    EXPECT_ERROR(loop_until(std::chrono::steady_clock::now() + 20ms), "deadline");
    control.set("Released", true);
}

TEST_P(Control, AStopTokenEndsTheCallAfterItsCleanUp) {
    std::stop_source source;
    const std::jthread stopper([&] {
        started.acquire();
        source.request_stop();
    });
    {
        const CallLimit limit(runtime, {.timeout = 1h, .stop = source.get_token()});
        EXPECT_FALSE(interrupted("StartAndLoop"));
    }
    EXPECT_EQ(control.get<int>("CleanUps"), 1);
    EXPECT_FALSE(runtime.damaged());
    EXPECT_THROW(CallLimit(runtime, {.stop = source.get_token()}), Interrupted);
    EXPECT_THROW(CallLimit(runtime, {.timeout = 0s}), Interrupted);
    EXPECT_THROW(CallLimit(runtime, {.deadline = std::chrono::steady_clock::time_point::min()}), Interrupted);
}

TEST_P(Control, ALimitThatHasEndedLeavesNothingBehind) {
    runtime.bind("Host", [&](int value) {
        CallLimit(runtime).stop();
        return value;
    });
    CallLimit(runtime).stop();
    EXPECT_EQ(around_host(1), 1 + digits);
}

TEST_P(Control, ALimitInAHostFunctionSparesItsCaller) {
    runtime.bind("Host", [&](int value) {
        const CallLimit limit(runtime, {.timeout = 10ms});
        return value + interrupted("Loop");
    });
    EXPECT_EQ(around_host(1), 2 + digits);
    control.function<void(int)>("OnOwnThread")(2);
    EXPECT_EQ(control.get<int>("CleanUps"), 3 + digits);
}

TEST_P(Control, AnOuterLimitOrAnInterruptionOutlastsAnInnerLimit) {
    std::function<void()> stop_outer;
    runtime.bind("Host", [&](int value) {
        CallLimit inner(runtime);
        inner.stop();
        stop_outer();
        EXPECT_FALSE(interrupted("Loop"));
        return value;
    });
    stop_outer = [&] { runtime.interrupt(); };
    EXPECT_THROW(around_host(1), Interrupted);
    CallLimit outer(runtime);
    stop_outer = [&] { outer.stop(); };
    EXPECT_THROW(around_host(1), Interrupted);
}

TEST_P(Control, ALimitMayOutliveItsRuntime) {
    CallLimit limit(runtime, {.timeout = 1h});
    runtime = Runtime();
    limit.stop();
    EXPECT_EQ(runtime.load("tests/api/control.cs").function<int(int, int)>("Control.Add")(1, 2), 3);
}

TEST(Unhandled, ExceptionsOnTheScriptsThreadsReachTheHost) {
    Semaphore reported;
    std::string message, trace, errors;
    const auto receive = [&](const ScriptError& error) {
        message = error.exception().get<std::string>("Message");
        trace = error.trace();
        reported.release();
    };
    Runtime runtime({.error_output = [&](std::string_view text) { errors += text; }, .unhandled_exception = receive});
    const Type control = runtime.load("tests/api/control.cs").type("Control");
    for (const auto& [method, expected] : {std::pair{"ThrowOnThread", "on a thread"},
                                           {"ThrowInPool", "in the pool"},
                                           {"ThrowLater", "after an await"}}) {
        control.function<void()>(method)();
        reported.acquire();
        EXPECT_EQ(message, expected);
        EXPECT_NE(trace.find("control.cs:line"), std::string::npos) << trace;
    }
    EXPECT_EQ(errors, "");
}

TEST(Unhandled, ACallbackThatThrowsLosesNoReport) {
    std::string errors;
    Runtime runtime({.error_output = [&](std::string_view text) { errors += text; },
                     .unhandled_exception = [](const ScriptError& error) { throw error; }});
    runtime.load("tests/api/control.cs").function<void()>("Control.ThrowOnThread")();
    EXPECT_TRUE(errors.starts_with("Unhandled exception. System.FormatException: on a thread")) << errors;
}

}  // namespace
}  // namespace kiln
