#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace kiln {

/// A moment on the monotonic clock, in nanoseconds.
using Deadline = uint64_t;
inline constexpr Deadline no_deadline = UINT64_MAX;
inline constexpr uint64_t nanoseconds_per_millisecond = 1'000'000;
inline constexpr uint64_t nanoseconds_per_second = 1'000'000'000;

Deadline monotonic_now();

/// A negative timeout never ends.
inline Deadline deadline_after(int64_t milliseconds) {
    return milliseconds < 0 ? no_deadline : monotonic_now() + milliseconds * nanoseconds_per_millisecond;
}

/// Processor time that the calling thread has used.
uint64_t thread_cpu_nanoseconds();

/// Sleeps while `word` holds `expected`, until woken. May also return for no reason. False if the deadline passed.
/// Keeps the last system error, so that a thread may be stopped between a system call and reading its error.
bool wait_on_word(const std::atomic<uint32_t>& word, uint32_t expected, Deadline deadline = no_deadline);
void wake_word(std::atomic<uint32_t>& word);

/// Acts as a full memory fence on every thread of the process.
void fence_all_threads();

/// The first `fence_all_threads` can take milliseconds to set up. This does that work early, if it is cheap now.
void prepare_fence_all_threads();

struct StackBounds {
    size_t size() const { return high - low; }
    bool contains(uintptr_t address) const { return address - low < size(); }

    uintptr_t low = 0;
    uintptr_t high = 0;
};

StackBounds current_stack_bounds();

uint64_t current_os_thread_id();
void name_current_thread(std::string_view name);
void yield_processor();

/// The processors that this process may run on.
unsigned processor_count();

/// For the body of a spin loop.
inline void pause_processor() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    __asm__ volatile("yield");
#endif
}

/// Unlike `std::thread`, takes a stack size. A started thread must be joined once.
class OsThread {
public:
    /// False if the system has no thread to give.
    bool start(void* (*body)(void*), void* argument, size_t stack_size);
    /// Does nothing if no thread was started.
    void join();
    /// Instead of joining: the thread goes on by itself.
    void detach();

private:
    uintptr_t handle_ = 0;
};

}  // namespace kiln
