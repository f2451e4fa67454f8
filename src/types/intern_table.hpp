#pragma once

#include <atomic>

#include "support/arena.hpp"

namespace kiln::types {

/// A grow-only hash set of pointers. `find` takes no lock; callers serialise `insert`.
template <class T>
class InternTable {
public:
    template <class Matches>
    T* find(uint64_t hash, const Matches& matches) const {
        const Slots* slots = slots_.load(std::memory_order_acquire);
        if (slots == nullptr) return nullptr;
        for (size_t i = hash;; ++i) {
            const Slot& slot = (*slots)[i & (slots->size() - 1)];
            T* item = slot.item.load(std::memory_order_acquire);
            if (item == nullptr || (slot.hash == hash && matches(item))) return item;
        }
    }

    void insert(Arena& arena, uint64_t hash, T* item) {
        const Slots* slots = slots_.load(std::memory_order_relaxed);
        if (slots == nullptr || ++count_ * 4 >= slots->size() * 3) slots = grow(arena, slots);
        place(*slots, hash, item);
    }

    template <class Visit>
    void for_each(const Visit& visit) const {
        const Slots* slots = slots_.load(std::memory_order_acquire);
        for (const Slot& slot : slots != nullptr ? *slots : Slots()) {
            if (T* item = slot.item.load(std::memory_order_acquire)) visit(item);
        }
    }

private:
    struct Slot {
        std::atomic<T*> item;
        uint64_t hash;
    };
    using Slots = std::span<Slot>;

    static void place(const Slots& slots, uint64_t hash, T* item) {
        size_t mask = slots.size() - 1;
        size_t i = hash & mask;
        while (slots[i].item.load(std::memory_order_relaxed) != nullptr) i = (i + 1) & mask;
        slots[i].hash = hash;
        slots[i].item.store(item, std::memory_order_release);
    }

    /// The old slots stay in the arena, since a reader may still be in them.
    const Slots* grow(Arena& arena, const Slots* old) {
        const Slots* grown = arena.make<Slots>(arena.array<Slot>(old != nullptr ? old->size() * 4 : 16));
        for (const Slot& slot : old != nullptr ? *old : Slots()) {
            if (T* item = slot.item.load(std::memory_order_relaxed)) place(*grown, slot.hash, item);
        }
        slots_.store(grown, std::memory_order_release);
        return grown;
    }

    std::atomic<const Slots*> slots_{};
    size_t count_ = 0;
};

}  // namespace kiln::types
