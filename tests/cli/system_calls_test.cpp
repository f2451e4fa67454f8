// A runtime in a process whose seccomp filter denies system calls, as some containers' do.

#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <kiln/runtime.hpp>

#include "code/code_memory.hpp"

namespace kiln {
namespace {

void deny(unsigned call, int error) {
    sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const sock_fprog filter{std::size(steps), steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
        _exit(2);
}

std::string results_of(const std::string& assembly) try {
    std::string results;
    int child = 0;
    {
        Runtime runtime;
        const Assembly needs = runtime.load(assembly);
        for (const char* name : {"Needs.CollectAmongThreads", "Needs.AwaitChild"})
            results += std::to_string(needs.function<int()>(name)()) + ' ';
        child = needs.function<int()>("Needs.LeaveChild")();
    }
    return results + (kill(child, 0) != 0 ? "reaped" : "left");
} catch (const Error& error) {
    return error.what();
}

TEST(SystemCallsDeathTest, ARuntimeWorksWithoutTheOptionalOnes) {
    const std::string assembly = assembly_for("tests/cli/system_calls.cs");
    const auto run_without_them = [&](int error) {
        for (const unsigned call : {SYS_membarrier, SYS_memfd_create, SYS_pidfd_open}) deny(call, error);
        std::fputs(results_of(assembly).c_str(), stderr);
        _exit(0);
    };
    // Only membarrier has no substitute on some processors.
    constexpr char outcome[] = "^4950 7 reaped$|does not allow the membarrier call$";
    EXPECT_EXIT(run_without_them(ENOSYS), testing::ExitedWithCode(0), outcome);
    EXPECT_EXIT(run_without_them(EPERM), testing::ExitedWithCode(0), outcome);
}

TEST(SystemCallsDeathTest, HotCodeStaysInterpretedWithoutExecutableMemory) {
    const std::string assembly = assembly_for("tests/cli/system_calls.cs");
    const auto run_on = [&](const char* processor_count) {
        setenv("DOTNET_PROCESSOR_COUNT", processor_count, 1);  // with one, the calling thread compiles
        Runtime runtime;
        const auto sum_below = runtime.load(assembly).function<int(int)>("Needs.SumBelow");
        code::use_anonymous_memory();  // so that more code needs a new mapping, and this call
        deny(SYS_mremap, EPERM);
        alarm(120);
        // The loop fails, and then the method.
        while (runtime.statistics().failed_compilations < 2) {
            if (sum_below(10'000) != 49'995'000) _exit(1);
        }
        _exit(0);
    };
    EXPECT_EXIT(run_on("1"), testing::ExitedWithCode(0), "");
    EXPECT_EXIT(run_on("2"), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace kiln
