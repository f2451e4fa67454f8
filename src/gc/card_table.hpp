#pragma once

#include <cstddef>
#include <cstdint>

namespace kiln::gc {

/// Remembers where references were stored since the last collection. The fields never change, so generated code may
/// embed them. After storing a reference at `address`, and before the next safepoint, it does what `record_store` does.
///
/// There is no range check: a store outside the heap dirties some unrelated card, which is harmless. No barrier is
/// needed for null, for a root slot, or for an object allocated since the last safepoint, unless that is a large array.
struct CardTable {
    static constexpr unsigned card_shift = 8;
    static constexpr unsigned summary_shift = 7;  ///< From the index of a card to that of its summary byte.

    static constexpr uint8_t clean = 0;
    static constexpr uint8_t dirty = 1;
    static constexpr uint8_t young = 2;  ///< Holds only new objects, so that stores to them skip the slow path.

    size_t index_of(const void* address) const {
        return (reinterpret_cast<uintptr_t>(address) >> card_shift) & card_mask;
    }

    void record_store(const void* address) const {
        size_t index = index_of(address);
        if (__atomic_load_n(cards + index, __ATOMIC_RELAXED) == clean) [[unlikely]]
            make_dirty(index);
    }

    void make_dirty(size_t index) const {
        __atomic_store_n(cards + index, dirty, __ATOMIC_RELAXED);
        __atomic_store_n(summary + (index >> summary_shift), dirty, __ATOMIC_RELAXED);
    }

    /// The barrier for a copy of `size` bytes that may hold references.
    void record_stores(const void* address, size_t size) const {
        if (size == 0) return;
        auto first = reinterpret_cast<uintptr_t>(address);
        for (uintptr_t card = first >> card_shift; card <= (first + size - 1) >> card_shift; ++card) {
            record_store(reinterpret_cast<const void*>(card << card_shift));
        }
    }

    uint8_t* cards = nullptr;
    uint8_t* summary = nullptr;
    uint32_t card_mask = 0;  ///< Below 2^31.
};

}  // namespace kiln::gc
