// A process that has run out of address space can map no memory and start no thread.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "api/fixture.hpp"
#include "os/clear_stack.hpp"
#include "os/files.hpp"

// A sanitizer ends the process when it cannot map memory itself.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

namespace kiln {
namespace {

enum Outcome { finished, refused };

void leave_address_space(size_t bytes) {
    clear_stack<1 << 20>();  // the stack could not grow either
    const rlim_t limit = std::stoull(files::read("/proc/self/statm")) * getpagesize() + bytes;
    const rlimit both{limit, limit};
    setrlimit(RLIMIT_AS, &both);
}

/// qemu-user accepts a limit and ignores it.
bool limits_apply() {
    rlimit before{}, after{};
    getrlimit(RLIMIT_AS, &before);
    const rlimit lower{before.rlim_cur - 1, before.rlim_max};
    setrlimit(RLIMIT_AS, &lower);
    getrlimit(RLIMIT_AS, &after);
    setrlimit(RLIMIT_AS, &before);
    return after.rlim_cur == lower.rlim_cur;
}

class Exhaustion : public testing::Test {
    void SetUp() override {
        if (!limits_apply()) GTEST_SKIP() << "this system does not limit the address space";
    }
};

/// In a process of its own. Gives its status as `waitpid` has it.
template <class Action>
int status_of(Action action) {
    script_path();
    const pid_t child = fork();
    if (child == 0) {
        alarm(120);
        try {
            action();
        } catch (const Error&) {
            _exit(refused);
        } catch (const std::bad_alloc&) {
            _exit(refused);
        }
        _exit(finished);
    }
    int status = 0;
    waitpid(child, &status, 0);
    return status;
}

TEST_F(Exhaustion, ARuntimeThatCannotBeMadeIsAnError) {
    const int status = status_of([] {
        leave_address_space(1 << 20);
        Runtime runtime;
    });
    EXPECT_EQ(status, W_EXITCODE(refused, 0));
}

TEST_F(Exhaustion, AThreadThatCannotStartIsAnErrorInTheScript) {
    const int status = status_of([] {
        Script script;
        const auto start = script.game.function<int()>("Game.Mistakes.StartThreadsUntilRefused");
        leave_address_space(100 << 20);
        if (start() == 0 || script.game.function<int(int, int)>("Game.Rules.Add")(1, 2) != 3) std::abort();
    });
    EXPECT_EQ(status, W_EXITCODE(finished, 0));
}

TEST_F(Exhaustion, RunningOutAtAnyPointIsAnError) {
    for (Tier tier : {Tier::automatic, Tier::jit}) {
        for (size_t room = 16 << 10; room < 64 << 20; room *= 2) {
            const int status = status_of([&] {
                // A task that cannot even record its failure never completes, so its waiter needs the timeout.
                Script script({.call_timeout = std::chrono::seconds(10),
                               .output = [](std::string_view) {},
                               .error_output = [](std::string_view) {},
                               .tier = tier});
                leave_address_space(room);
                script.game.function<void()>("Game.Rules.Collect")();
                script.game.function<void()>("Game.Mistakes.Churn")();
            });
            EXPECT_TRUE(WIFEXITED(status)) << "signal " << WTERMSIG(status) << " with " << room << " bytes to spare";
        }
    }
}

}  // namespace
}  // namespace kiln

#endif
