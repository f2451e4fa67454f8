#include "os/resource_limits.hpp"

#include <algorithm>
#include <cstdint>

#include "os/last_error.hpp"
#include "os/reserved_memory.hpp"
#include "os/windows/system.hpp"
// After <windows.h>.
#include <psapi.h>

// The container is the job object that the process is in.

namespace kiln {

namespace {

/// All zero outside a job.
template <class Information>
Information query_job(JOBOBJECTINFOCLASS kind) {
    const LastErrorGuard keep_error;
    Information information{};
    return QueryInformationJobObject(nullptr, kind, &information, sizeof information, nullptr) ? information
                                                                                               : Information{};
}

/// JOBOBJECT_CPU_RATE_CONTROL_INFORMATION. Rates are in hundredths of a percent of all processors.
struct RateControl {
    static constexpr DWORD enabled = 1, hard_cap = 4, has_range = 16;
    static constexpr unsigned whole = 10'000;

    DWORD flags;
    WORD rate;  // or the least, with `has_range`
    WORD most;
};

std::optional<unsigned> read_processor_limit() {
    const auto control = query_job<RateControl>(JobObjectCpuRateControlInformation);
    const unsigned rate = (control.flags & RateControl::hard_cap) != 0    ? control.rate
                          : (control.flags & RateControl::has_range) != 0 ? control.most
                                                                          : 0;
    if ((control.flags & RateControl::enabled) == 0 || rate == 0 || rate >= RateControl::whole) return std::nullopt;
    return (rate * GetActiveProcessorCount(ALL_PROCESSOR_GROUPS) + RateControl::whole - 1) / RateControl::whole;
}

std::optional<size_t> read_memory_limit() {
    const auto limits = query_job<JOBOBJECT_EXTENDED_LIMIT_INFORMATION>(JobObjectExtendedLimitInformation);
    const auto limit = [&](DWORD flag, size_t bytes) {
        return (limits.BasicLimitInformation.LimitFlags & flag) != 0 ? bytes : SIZE_MAX;
    };
    const size_t bytes = std::min(limit(JOB_OBJECT_LIMIT_JOB_MEMORY, limits.JobMemoryLimit),
                                  limit(JOB_OBJECT_LIMIT_PROCESS_MEMORY, limits.ProcessMemoryLimit));
    return bytes != SIZE_MAX && bytes < physical_memory_size() ? std::optional(bytes) : std::nullopt;
}

}  // namespace

std::optional<unsigned> container_processor_limit() {
    static const std::optional<unsigned> limit = read_processor_limit();
    return limit;
}

std::optional<size_t> container_memory_limit() {
    static const std::optional<size_t> limit = read_memory_limit();
    return limit;
}

size_t container_memory_in_use() {
    PROCESS_MEMORY_COUNTERS counters{};
    GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
    return counters.PagefileUsage;
}

size_t address_space_left() { return SIZE_MAX; }

}  // namespace kiln
