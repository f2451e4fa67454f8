#include "os/reserved_memory.hpp"

#include <bit>
#include <cstdint>

#include "os/isolation.hpp"
#include "os/last_error.hpp"
#include "os/resource_limits.hpp"
#include "os/windows/system.hpp"
#include "support/bits.hpp"
// After <windows.h>.
#include <psapi.h>

namespace kiln {

ReservedMemory::~ReservedMemory() {
    if (data_ != nullptr) VirtualFree(data_, 0, MEM_RELEASE);
}

bool ReservedMemory::reserve(size_t size) {
    data_ = static_cast<char*>(VirtualAlloc(nullptr, size_ = size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE));
    return data_ != nullptr;
}

bool ReservedMemory::reserve_addresses(size_t size) {
    data_ = static_cast<char*>(VirtualAlloc(nullptr, size_ = size, MEM_RESERVE, PAGE_READWRITE));
    return data_ != nullptr;
}

bool ReservedMemory::commit(void* start, size_t size) {
    const LastErrorGuard keep_error;
    return size == 0 || VirtualAlloc(start, size, MEM_COMMIT, PAGE_READWRITE) != nullptr;
}

size_t ReservedMemory::largest_useful_size() {
    return std::bit_ceil(container_memory_limit().value_or(physical_memory_size()));
}

/// No call zeroes pages while it keeps them committed, so another process may take their share in between.
void ReservedMemory::discard(void* start, size_t size) {
    constexpr int attempts = 1000;
    const uintptr_t first = align_up(reinterpret_cast<uintptr_t>(start), system_page_size);
    const uintptr_t last = (reinterpret_cast<uintptr_t>(start) + size) & ~(system_page_size - 1);
    if (first >= last) return;
    void* pages = reinterpret_cast<void*>(first);
    VirtualFree(pages, last - first, MEM_DECOMMIT);
    for (int attempt = 1; !commit(pages, last - first); ++attempt) {
        if (attempt == attempts) give_up("the system has run out of memory");
        Sleep(10);
    }
}

/// Windows' large pages need a privilege, and are never paged out.
void ReservedMemory::prefer_large_pages(void*, size_t) {}

size_t physical_memory_size() {
    static const size_t size = [] {
        MEMORYSTATUSEX status{.dwLength = sizeof status};
        GlobalMemoryStatusEx(&status);
        return status.ullTotalPhys;
    }();
    return size;
}

size_t resident_memory_size() {
    PROCESS_MEMORY_COUNTERS counters{};
    GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
    return counters.WorkingSetSize;
}

}  // namespace kiln
