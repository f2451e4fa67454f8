#include "os/reserved_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "os/emulation.hpp"
#include "support/bits.hpp"

namespace kiln {
namespace {

size_t system_page_size() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

}  // namespace

ReservedMemory::~ReservedMemory() {
    if (data_ != nullptr) munmap(data_, size_);
}

bool ReservedMemory::reserve(size_t size) {
    void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED) return false;
    data_ = static_cast<char*>(data);
    size_ = size;
    return true;
}

bool ReservedMemory::reserve_addresses(size_t size) { return reserve(size); }

bool ReservedMemory::commit(void*, size_t) { return true; }

/// qemu keeps 6 MB of tables for each GiB that was ever reserved.
size_t ReservedMemory::largest_useful_size() {
    return is_emulated() ? std::min<uint64_t>(uint64_t{4} << 30, SIZE_MAX) : SIZE_MAX;
}

void ReservedMemory::discard(void* start, size_t size) {
    size_t page = system_page_size();
    uintptr_t first = align_up(reinterpret_cast<uintptr_t>(start), page);
    uintptr_t last = (reinterpret_cast<uintptr_t>(start) + size) & ~(page - 1);
    if (first >= last) return;
    void* pages = reinterpret_cast<void*>(first);
    // The system refuses if the host has locked its memory.
    if (madvise(pages, last - first, MADV_DONTNEED) != 0) std::memset(pages, 0, last - first);
}

void ReservedMemory::prefer_large_pages(void* start, size_t size) { madvise(start, size, MADV_HUGEPAGE); }

size_t physical_memory_size() { return static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * system_page_size(); }

size_t resident_memory_size() {
    size_t total_pages = 0, resident_pages = 0;
    if (FILE* file = std::fopen("/proc/self/statm", "re")) {
        if (std::fscanf(file, "%zu %zu", &total_pages, &resident_pages) != 2) resident_pages = 0;
        std::fclose(file);
    }
    return resident_pages * system_page_size();
}

}  // namespace kiln
