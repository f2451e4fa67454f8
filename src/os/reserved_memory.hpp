#pragma once

#include <cstddef>

namespace kiln {

/// A range of addresses that reads as zero, and takes memory only where it is written.
class ReservedMemory {
public:
    ReservedMemory() = default;
    ReservedMemory(const ReservedMemory&) = delete;
    ReservedMemory& operator=(const ReservedMemory&) = delete;
    ~ReservedMemory();

    /// False if the system has no such range to give. May succeed only once.
    bool reserve(size_t size);
    /// As `reserve`, but no part may be touched before `commit` has covered it.
    bool reserve_addresses(size_t size);
    /// False if the system will not promise that much memory. Pages that are already committed keep their content.
    static bool commit(void* start, size_t size);
    /// The most that it makes sense to reserve for data whose tables are committed at once. Windows charges committed
    /// pages to a limit that all processes share, even if they are never touched.
    static size_t largest_useful_size();

    char* data() const { return data_; }

    /// Zeroes the whole pages within a range by giving them back to the system.
    static void discard(void* start, size_t size);

    /// Asks that a range be backed by large pages, which are far cheaper to fault in.
    static void prefer_large_pages(void* start, size_t size);

    static constexpr size_t large_page_size = size_t{2} << 20;

private:
    char* data_ = nullptr;
    size_t size_ = 0;
};

/// Bytes of memory in this machine.
size_t physical_memory_size();

/// Bytes of it that this process occupies.
size_t resident_memory_size();

}  // namespace kiln
