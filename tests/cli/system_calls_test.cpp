// A runtime in a process whose seccomp filter denies system calls, as some containers' do.

#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <kiln/runtime.hpp>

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

}  // namespace
}  // namespace kiln
