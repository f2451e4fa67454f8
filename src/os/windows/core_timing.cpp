#include "os/core_timing.hpp"

#include <cstring>

#include "os/windows/system.hpp"

namespace kiln {

CorePin::CorePin() {
    const DWORD_PTR mask = SetThreadAffinityMask(GetCurrentThread(), DWORD_PTR{1} << GetCurrentProcessorNumber());
    if (mask == 0) return;
    previous_.resize(sizeof mask);
    std::memcpy(previous_.data(), &mask, sizeof mask);
}

CorePin::~CorePin() {
    if (previous_.empty()) return;
    DWORD_PTR mask = 0;
    std::memcpy(&mask, previous_.data(), sizeof mask);
    SetThreadAffinityMask(GetCurrentThread(), mask);
}

// Only a driver can read the processor's counters.
CycleCounter::CycleCounter() : handle_(no_handle) {}
CycleCounter::~CycleCounter() = default;
uint64_t CycleCounter::read() const { return 0; }  // NOLINT(readability-convert-member-functions-to-static)

/// Windows does not count a thread's waits apart from its preemptions.
ProcessorUse read_processor_use() {
    FILETIME created, ended, kernel{}, user{};
    GetProcessTimes(GetCurrentProcess(), &created, &ended, &kernel, &user);
    return {nanoseconds_of(kernel) + nanoseconds_of(user), 0};
}

uint64_t read_ticks() {
    __builtin_ia32_lfence();
    const uint64_t ticks = __builtin_ia32_rdtsc();
    __builtin_ia32_lfence();
    return ticks;
}

}  // namespace kiln
