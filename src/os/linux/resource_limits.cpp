#include "os/resource_limits.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>

#include "os/last_error.hpp"
#include "os/linux/control_groups.hpp"
#include "os/reserved_memory.hpp"

namespace kiln {
namespace {

/// Never destroyed, since threads may still be running when the process exits.
const ControlGroups& own_groups() {
    static const ControlGroups& groups = *new ControlGroups;
    return groups;
}

uint64_t read_figure(uint64_t (ControlGroups::*figure)() const) {
    const LastErrorGuard keep_error;
    return (own_groups().*figure)();
}

}  // namespace

std::optional<unsigned> container_processor_limit() {
    static const uint64_t limit = read_figure(&ControlGroups::processor_limit);
    return limit < UINT_MAX ? std::optional(static_cast<unsigned>(limit)) : std::nullopt;
}

std::optional<size_t> container_memory_limit() {
    static const uint64_t limit = read_figure(&ControlGroups::memory_limit);
    static const bool is_binding = limit < physical_memory_size();
    return is_binding ? std::optional(static_cast<size_t>(limit)) : std::nullopt;
}

size_t container_memory_in_use() { return static_cast<size_t>(read_figure(&ControlGroups::memory_in_use)); }

size_t address_space_left() {
    rlimit all{RLIM_INFINITY}, writable{RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &all);
    getrlimit(RLIMIT_DATA, &writable);
    if (all.rlim_cur == RLIM_INFINITY && writable.rlim_cur == RLIM_INFINITY) return SIZE_MAX;
    size_t all_pages = 0, writable_pages = 0;
    if (FILE* file = std::fopen("/proc/self/statm", "re")) {
        if (std::fscanf(file, "%zu %*u %*u %*u %*u %zu", &all_pages, &writable_pages) != 2) all_pages = 0;
        std::fclose(file);
    }
    const auto left = [](rlim_t limit, rlim_t pages) { return limit - std::min<rlim_t>(limit, pages * getpagesize()); };
    return static_cast<size_t>(
        std::min<rlim_t>({left(all.rlim_cur, all_pages), left(writable.rlim_cur, writable_pages), SIZE_MAX}));
}

}  // namespace kiln
