#include "os/isolation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <optional>

#include "os/thread_local.hpp"
#include "os/windows/system.hpp"
#include "support/error.hpp"

// Windows cannot copy a process, so the body gets a thread of its own, with a handler in its outermost frame.

extern "C" void kiln_call_with_handler(void (*body)(void*), void* argument);

__asm__(R"(
    .text
    .def kiln_call_with_handler; .scl 3; .type 32; .endef
    .seh_proc kiln_call_with_handler
kiln_call_with_handler:
    sub $40, %rsp
    .seh_stackalloc 40
    .seh_endprologue
    .seh_handler kiln_isolation_handler, @except
    mov %rcx, %rax
    mov %rdx, %rcx
    call *%rax
    nop
    add $40, %rsp
    ret
    .seh_endproc
)");

namespace kiln {

namespace {

struct Job {
    const std::function<std::string()>& body;
    std::optional<std::string> result{};
    std::string error{};
    DWORD fault = 0;
};

KILN_THREAD_LOCAL Job* current_job = nullptr;

std::string describe_fault(DWORD code) {
    switch (code) {
    case EXCEPTION_ACCESS_VIOLATION:
    case EXCEPTION_IN_PAGE_ERROR: return "a bad memory access";
    case EXCEPTION_STACK_OVERFLOW: return "a stack overflow";
    case EXCEPTION_PRIV_INSTRUCTION: return "a privileged instruction";
    case EXCEPTION_ILLEGAL_INSTRUCTION: return "an illegal instruction";
    case EXCEPTION_INT_DIVIDE_BY_ZERO:
    case EXCEPTION_INT_OVERFLOW: return "a division by zero or another arithmetic fault";
    case EXCEPTION_BREAKPOINT: return "a breakpoint";
    default: return "an exception";
    }
}

void run_job(void* argument) {
    Job& job = *(on_this_thread(current_job) = static_cast<Job*>(argument));
    try {
        job.result = job.body();
    } catch (const std::exception& error) {
        job.error = error.what();
    }
}

}  // namespace

extern "C" [[gnu::used]] EXCEPTION_DISPOSITION kiln_isolation_handler(EXCEPTION_RECORD* record, void*, CONTEXT*,
                                                                      void*) {
    on_this_thread(current_job)->fault = record->ExceptionCode;
    ExitThread(0);
}

std::string run_isolated(std::string_view subject, double seconds, const std::function<std::string()>& body) {
    Job job{body};
    const auto start = [](void* argument) -> DWORD {
        kiln_call_with_handler(run_job, argument);
        return 0;
    };
    const OwnedHandle thread(CreateThread(nullptr, 0, start, &job, 0, nullptr));
    if (!thread) fail("cannot start a thread: {}", error_text());
    if (WaitForSingleObject(thread.get(), static_cast<DWORD>(std::min(seconds * 1000 + 1, 4e9))) == WAIT_TIMEOUT) {
        TerminateThread(thread.get(), 0);
        WaitForSingleObject(thread.get(), INFINITE);
        fail("{} hangs: it had not finished after {:g} seconds", subject, seconds);
    }
    if (job.fault != 0) fail("{} faulted: {} ({:#010x})", subject, describe_fault(job.fault), job.fault);
    if (!job.result) throw Error(job.error.empty() ? fmt::format("{} ended its thread", subject) : job.error);
    return *job.result;
}

void give_up(const char* message) {
    if (Job* job = on_this_thread(current_job)) {
        job->error = message;
        ExitThread(0);
    }
    std::fprintf(stderr, "kiln: %s\n", message);
    std::fflush(stderr);
    std::abort();
}

}  // namespace kiln
