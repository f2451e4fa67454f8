#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "gc/allocation_buffer.hpp"
#include "gc/mark_bits.hpp"

namespace kiln::gc {

class Heap;
struct HeapState;

/// The slow path of a `Mutator`: finds holes, zeroes them, and collects when that is due.
class Allocator {
public:
    Allocator(Heap& heap, AllocationBuffer& buffer, bool uses_reserve);
    Allocator(const Allocator&) = delete;
    Allocator& operator=(const Allocator&) = delete;
    ~Allocator();

    HeapState& heap() const { return heap_; }

    /// Zeroed memory, or null. The caller must give it a type before the next safepoint.
    char* allocate(size_t size);

    void publish();
    uint64_t published_bytes() const { return published_bytes_.load(std::memory_order_relaxed); }

    /// Gives up the current blocks.
    void retire();

    /// Where objects were allocated since the last collection. Complete only after `retire`.
    std::vector<Range>& runs() { return runs_; }

private:
    /// Works through the holes of a lease, zeroing a little ahead of the buffer so that the memory is in the cache.
    struct Cursor {
        bool fits(size_t size) const { return size <= static_cast<size_t>(hole_end - buffer.next); }

        AllocationBuffer& buffer;
        char* run_start = nullptr;
        char* hole_end = nullptr;
        Holes holes;
        bool zeroed = false;
        bool has_young_cards = true;
    };

    char* allocate_large(size_t size);
    Cursor& cursor_for(size_t size);
    bool find_hole(Cursor& cursor, size_t size);
    bool take_lease(Cursor& cursor, size_t size);
    void enter_hole(Cursor& cursor, Range hole);
    void extend_buffer(Cursor& cursor, size_t size);
    void close_run(Cursor& cursor);
    void add_run(Range run);

    HeapState& heap_;
    const bool uses_reserve_;
    AllocationBuffer medium_buffer_;
    Cursor small_;
    Cursor medium_;  ///< For objects that would make `small_` skip holes that smaller ones can use.
    /// Decays at each collection. A thread that allocates few medium objects takes short spans.
    size_t recent_medium_bytes_ = 0;
    std::vector<Range> runs_;
    std::atomic<uint64_t> published_bytes_ = 0;
    uint64_t allocations_since_stress_ = 0;
};

}  // namespace kiln::gc
