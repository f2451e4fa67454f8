#pragma once

#include <atomic>
#include <cstdint>

namespace kiln::types {

/// Changes only while the world is stopped. Every chain ends in a shared sentinel whose key and `next` are null.
struct LookupCell {
    const void* key;  ///< a `Method*` (an interface or generic virtual declaration) or a `Type*` (a cast target)
    uintptr_t value;  ///< the `Callable*` to call, or 1 if the cast succeeds and 0 if not
    const LookupCell* next;
};

/// A type's cache of dispatch and cast results. No bucket is ever null, so generated code may read the first cell
/// without a test; the newest cell of a bucket comes first.
struct LookupTable {
    static constexpr uint32_t bucket_count = 32;

    static uint32_t bucket_of(const void* key) {
        return static_cast<uint32_t>((reinterpret_cast<uintptr_t>(key) * 0x9E3779B97F4A7C15ULL) >> 59);
    }

    const LookupCell* find(const void* key) const {
        const LookupCell* cell = buckets[bucket_of(key)].load(std::memory_order_acquire);
        while (cell != nullptr && cell->key != key) cell = cell->next;
        return cell;
    }

    std::atomic<const LookupCell*> buckets[bucket_count];
};

}  // namespace kiln::types
