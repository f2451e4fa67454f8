#include "os/core_timing.hpp"

#include <linux/perf_event.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

#include "os/thread.hpp"

namespace kiln {

CorePin::CorePin() : previous_(sizeof(cpu_set_t)) {
    int core = sched_getcpu();
    if (core < 0 || sched_getaffinity(0, previous_.size(), reinterpret_cast<cpu_set_t*>(previous_.data())) != 0) {
        previous_.clear();
        return;
    }
    cpu_set_t only{};
    CPU_SET(core, &only);
    sched_setaffinity(0, sizeof only, &only);
}

CorePin::~CorePin() {
    if (!previous_.empty()) sched_setaffinity(0, previous_.size(), reinterpret_cast<cpu_set_t*>(previous_.data()));
}

CycleCounter::CycleCounter() {
    perf_event_attr event{};
    event.size = sizeof event;
    event.type = PERF_TYPE_HARDWARE;
    event.config = PERF_COUNT_HW_CPU_CYCLES;
    event.pinned = 1;
    event.exclude_kernel = 1;  // which is what an unprivileged process may count
    event.exclude_hv = 1;
    handle_ = static_cast<int>(syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
}

CycleCounter::~CycleCounter() {
    if (is_available()) close(handle_);
}

uint64_t CycleCounter::read() const {
    uint64_t count = 0;
    return ::read(handle_, &count, sizeof count) == sizeof count ? count : 0;
}

ProcessorUse read_processor_use() {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    timespec time{};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return {static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(time.tv_nsec),
            static_cast<uint64_t>(usage.ru_nvcsw)};
}

uint64_t read_ticks() {
#if defined(__x86_64__)
    __builtin_ia32_lfence();
    uint64_t ticks = __builtin_ia32_rdtsc();
    __builtin_ia32_lfence();
    return ticks;
#else
    return monotonic_now();
#endif
}

}  // namespace kiln
