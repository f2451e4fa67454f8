#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "gc/allocation_buffer.hpp"
#include "gc/object.hpp"

namespace kiln::gc {

class Allocator;
class Heap;

/// One thread's way to allocate. It may be created and destroyed at any time, even during a collection.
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
        if (size > buffer_.room() || shape.finalizer != ObjectShape::Finalizer::none) [[unlikely]] {
            return allocate_slowly(type, length);
        }
        char* object = buffer_.next;
        buffer_.next += size;
        return initialize(object, type, length);
    }

    /// Brings `published_bytes`, and so the heap's statistics, up to date. For the owning thread.
    void publish();

    /// Bytes allocated, but for those in the current buffers.
    uint64_t published_bytes() const;

private:
    static void* initialize(char* object, const void* type, uint32_t length) {
        store_unaligned(object, type);
        store_unaligned(object + object_length_offset, length);
        return object;
    }

    void* allocate_slowly(const void* type, uint32_t length);

    AllocationBuffer& buffer_;
    const std::unique_ptr<Allocator> allocator_;
};

}  // namespace kiln::gc
