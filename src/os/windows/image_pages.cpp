#include "os/image_pages.hpp"

#include <cstdint>

#include "os/windows/system.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace kiln {

namespace {

void* allocate_at(uintptr_t address, size_t size) {
    return VirtualAlloc(reinterpret_cast<void*>(address), size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void* allocate_low(size_t size) {
    constexpr uintptr_t granularity = 64 << 10, end = uintptr_t{1} << 31;
    MEMORY_BASIC_INFORMATION region;
    for (uintptr_t address = 256 * granularity;
         address + size <= end && VirtualQuery(reinterpret_cast<void*>(address), &region, sizeof region) != 0;
         address = align_up(address + region.RegionSize, granularity)) {
        if (region.State != MEM_FREE || region.RegionSize < size) continue;
        if (void* pages = allocate_at(address, size)) return pages;
    }
    SetLastError(ERROR_NOT_ENOUGH_MEMORY);
    return nullptr;
}

}  // namespace

std::byte* map_image_pages(size_t size, bool low) {
    void* pages = low ? allocate_low(size) : allocate_at(0, size);
    if (pages == nullptr) fail("cannot get memory for the code: {}", error_text());
    return static_cast<std::byte*>(pages);
}

void seal_image_code(std::byte* start, size_t size) {
    DWORD previous = 0;
    if (!VirtualProtect(start, size, PAGE_EXECUTE_READ, &previous))
        fail("cannot make the code executable: {}", error_text());
    FlushInstructionCache(GetCurrentProcess(), start, size);
}

void unmap_image_pages(std::byte* start, size_t) noexcept { VirtualFree(start, 0, MEM_RELEASE); }

}  // namespace kiln
