#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "gc/allocation_buffer.hpp"
#include "gc/mark_bits.hpp"
#include "gc/object.hpp"

namespace kiln::gc {

class Heap;
struct HeapState;

/// One thread's allocator. It may be created and destroyed at any time, even during a collection.
class Mutator {
public:
    /// The reserve is a little room for small objects past the heap's limit, for code that must not fail.
    enum class Source : uint8_t { heap, reserve };

    /// `buffer` is the one that this thread's generated code allocates from.
    Mutator(Heap& heap, AllocationBuffer& buffer, Source source = Source::heap);
    Mutator(const Mutator&) = delete;
    Mutator& operator=(const Mutator&) = delete;
    ~Mutator();

    /// A zeroed object with its type, and its length if it has one; null if there is no room even after a full
    /// collection. `length` must be 0 for an instance. A safepoint.
    void* allocate(const void* type, uint32_t length = 0) {
        const ObjectShape& shape = shape_of_type(type);
        size_t size = shape.size_for(length);
        AllocationBuffer& buffer = small_.buffer;
        if (size > buffer.room() || shape.finalizer != ObjectShape::Finalizer::none) [[unlikely]] {
            return allocate_slowly(type, length);
        }
        char* object = buffer.next;
        buffer.next += size;
        return initialize(object, type, length);
    }

    /// Brings `published_bytes`, and so the heap's statistics, up to date. For the owning thread.
    void publish();

    /// Bytes allocated, but for those in the current buffers.
    uint64_t published_bytes() const { return published_bytes_.load(std::memory_order_relaxed); }

private:
    friend class Collection;

    /// Works through the holes of one block, zeroing a little ahead of the buffer so that the memory is in the cache.
    struct Cursor {
        AllocationBuffer& buffer;
        char* run_start = nullptr;
        char* hole_end = nullptr;
        Holes holes;
        bool zeroed = false;
    };

    static void* initialize(char* object, const void* type, uint32_t length) {
        store_unaligned(object, type);
        store_unaligned(object + object_length_offset, length);
        return object;
    }

    void* allocate_slowly(const void* type, uint32_t length);
    char* allocate_small(size_t size);
    char* allocate_large(size_t size, bool has_references);
    bool find_hole(Cursor& cursor, size_t size);
    bool enter_block(Cursor& cursor, size_t size);
    void enter_hole(Cursor& cursor, Range hole);
    void extend_buffer(Cursor& cursor, size_t size);
    void close_run(Cursor& cursor);
    void count(size_t bytes);
    void retire();

    HeapState& heap_;
    const Source source_;
    AllocationBuffer medium_buffer_;
    Cursor small_;
    Cursor medium_;            ///< For objects that would make `small_` skip holes that smaller ones can use.
    std::vector<Range> runs_;  ///< Where small objects were allocated since the last collection.
    std::atomic<uint64_t> published_bytes_ = 0;
    uint32_t allocations_since_stress_ = 0;
};

}  // namespace kiln::gc
