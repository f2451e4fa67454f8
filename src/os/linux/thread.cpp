#include "os/thread.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <ctime>
#include <string>
#include <utility>

#include "os/configured_processors.hpp"
#include "os/last_error.hpp"
#include "os/resource_limits.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace kiln {
namespace {

uint64_t read_clock(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return static_cast<uint64_t>(time.tv_sec) * nanoseconds_per_second + static_cast<uint64_t>(time.tv_nsec);
}

/// glibc would find these by parsing /proc/self/maps, which takes longer than starting a runtime.
StackBounds main_stack_bounds() {
    constexpr rlim_t largest_stack = rlim_t{256} << 20;
    constexpr size_t slack = size_t{16} << 10;  // the program's name is the last thing on the stack
    rlimit limit{};
    getrlimit(RLIMIT_STACK, &limit);
    uintptr_t high = getauxval(AT_EXECFN) & ~uintptr_t{15};
    return {high - static_cast<size_t>(std::min(limit.rlim_cur, largest_stack)) + slack, high};
}

}  // namespace

Deadline monotonic_now() { return read_clock(CLOCK_MONOTONIC); }

uint64_t thread_cpu_nanoseconds() { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

bool wait_on_word(const std::atomic<uint32_t>& word, uint32_t expected, Deadline deadline) {
    timespec end{static_cast<time_t>(deadline / nanoseconds_per_second),
                 static_cast<long>(deadline % nanoseconds_per_second)};
    LastErrorGuard keep_error;
    long result = syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected,
                          deadline == no_deadline ? nullptr : &end, nullptr, FUTEX_BITSET_MATCH_ANY);
    return result == 0 || errno != ETIMEDOUT;
}

void wake_word(std::atomic<uint32_t>& word) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX); }

StackBounds current_stack_bounds() {
    StackBounds main = main_stack_bounds();
    if (gettid() == getpid() && main.contains(reinterpret_cast<uintptr_t>(__builtin_frame_address(0)))) return main;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) fail("cannot find this thread's stack");
    void* low = nullptr;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    return {reinterpret_cast<uintptr_t>(low), reinterpret_cast<uintptr_t>(low) + size};
}

uint64_t current_os_thread_id() { return static_cast<uint64_t>(gettid()); }

void name_current_thread(std::string_view name) {
    constexpr size_t longest_name = 15;
    pthread_setname_np(pthread_self(), std::string(name.substr(0, longest_name)).c_str());
}

void yield_processor() { sched_yield(); }

unsigned processor_count() {
    if (const unsigned configured = configured_processor_count()) return configured;
    cpu_set_t allowed;
    const long count =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    return std::min(static_cast<unsigned>(count), container_processor_limit().value_or(UINT_MAX));
}

bool OsThread::start(void* (*body)(void*), void* argument, size_t stack_size) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, align_up(stack_size, size_t{64} << 10));
    pthread_t thread{};
    bool started = pthread_create(&thread, &attributes, body, argument) == 0;
    pthread_attr_destroy(&attributes);
    if (started) handle_ = thread;
    return started;
}

void OsThread::join() {
    if (handle_ != 0) pthread_join(std::exchange(handle_, 0), nullptr);
}

void OsThread::detach() {
    if (handle_ != 0) pthread_detach(std::exchange(handle_, 0));
}

}  // namespace kiln
