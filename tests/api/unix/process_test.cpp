// Signals, `fork`, and a shutdown that Windows reports as an error.

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <optional>
#include <vector>

#include "api/fixture.hpp"
#include "api/survivor.hpp"

namespace kiln {
namespace {

std::vector<int> handled_signals() {
    std::vector<int> numbers;
    for (int number = 1; number < NSIG; ++number) {
        struct sigaction action {};
        if (sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_DFL) numbers.push_back(number);
    }
    return numbers;
}

TEST(Isolation, AScriptLeavesNoSignalHandler) {
    const std::vector<int> signals = handled_signals();
    for (const char* name : {"LeaveThreads", "LeaveSockets"})
        Script({.output = [](std::string_view) {}}).game.type("Game.Mistakes").function<void()>(name)();
    for (const char* name : {"LeaveChild", "RunChild"}) Script().game.type("Game.Mistakes").function<int()>(name)();
    EXPECT_EQ(handled_signals(), signals);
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
