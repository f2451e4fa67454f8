#include "gc/scavenger.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace kiln::gc {
namespace {

/// Set in the first word of an object that has moved, where the rest is its new address. On the stack, it marks the
/// position in a long array that the entry below is to be resumed at.
constexpr uintptr_t tag = 1;

/// The elements of a long array are followed a few at a time, so that each lands near what it refers to.
constexpr size_t array_piece_bytes = 256;

/// Outside evacuation, a larger survivor stays where it is: it has no neighbours in a cache line to gain.
constexpr size_t largest_moved_survivor = 2048;

constexpr ptrdiff_t prefetch_distance = 512;

bool is_tagged(const void* word) { return (reinterpret_cast<uintptr_t>(word) & tag) != 0; }

/// Every store into such an array has a barrier, so its clean cards hold only nulls.
bool is_large_array(const char* object) {
    return shape_of(object).element_size != 0 && size_of(object) > largest_medium_object;
}

/// Most objects are a few words, for which a call costs more than the copy. Each has at least two.
void copy_object(char* to, const char* from, size_t size) {
    if (size > 64) return void(std::memcpy(to, from, size));
    std::memcpy(to, from, 16);
    if (size > 32) std::memcpy(to + 16, from + 16, 16);
    if (size > 48) std::memcpy(to + 32, from + 32, 16);
    std::memcpy(to + size - 16, from + size - 16, 16);
}

}  // namespace

Scavenger::Scavenger(HeapState& heap, const Plan& plan)
    : heap_(heap),
      plan_(plan),
      marking_(heap.full.marking()),
      reports_(marking_ != nullptr || heap.full.evacuation().has_candidates()),
      base_(reinterpret_cast<uintptr_t>(heap.space.start_of(0))),
      heap_size_(heap.space.capacity()),
      flags_(heap.space.flags()),
      old_(heap.space.old()),
      traced_(heap.space.traced()),
      stays_(plan.most_moved_bytes == 0),
      bottom_(plan.stack + extra_stack),
      top_(bottom_),
      most_moved_bytes_(plan.most_moved_bytes) {
    for (char* object : plan_.neighbours) heap_.space.set(heap_.space.index_of(object), BlockFlags::guarded, true);
}

Scavenger::~Scavenger() {
    for (char* object : plan_.neighbours) heap_.space.set(heap_.space.index_of(object), BlockFlags::guarded, false);
}

/// Returns the object's address from now on.
[[gnu::always_inline]] inline char* Scavenger::promote(char* object, bool may_move) {
    // Survivors come in runs, which are followed forwards or backwards.
    __builtin_prefetch(object + prefetch_distance);
    __builtin_prefetch(object - prefetch_distance);
    const ObjectShape& shape = shape_of(object);
    const size_t size = shape.size_for(length_of(object));
    if (may_move && moved_bytes_ < most_moved_bytes_) {
        const size_t index = (reinterpret_cast<uintptr_t>(object) - base_) >> block_shift;
        char* to = small_.hole.start;
        if (size <= std::min(small_.hole.size(), largest_small_object) && (flags_[index] & BlockFlags::guarded) == 0 &&
            !heap_.space.notes().may_have_any(index) && shape.finalizer == ObjectShape::Finalizer::none) [[likely]] {
            small_.hole.start += size;
        } else {
            to = move_slowly(object, size, shape);
        }
        if (to != nullptr) {
            copy_object(to, object, size);
            store_unaligned(object, to + tag);
            moved_bytes_ += size;
            object = to;
        }
    }
    old_.mark(object, size);
    promoted_bytes_ += size;
    if (marking_ != nullptr) [[unlikely]] {
        traced_.mark(object, size);
        if (shape.collectible) shade_keeper(object);
    }
    if (shape.has_references()) {
        *top_++ = object;
    } else {
        skipped_bytes_ += size - std::min<size_t>(size, 32);
    }
    return object;
}

/// The hot loop for dense survivors, with its state in locals. It follows plain instances through a short stack of its
/// own, whose objects are not yet marked, and leaves the rest to `promote`.
template <bool reports>
[[gnu::noinline]] void Scavenger::promote_in_place(char* object) {
    constexpr ptrdiff_t most_near_references = 64;
    const MarkBits old = old_;
    const uintptr_t base = base_;
    const size_t heap_size = heap_size_;
    const uint8_t* const all_flags = flags_;
    size_t promoted_bytes = 0;
    char** const bottom = plan_.stack;
    char** top = bottom;
    // Those of the last plain instance. A predicted comparison of types takes their loads off the critical path.
    const void* type = nullptr;
    size_t size = 0;
    uint64_t references = 0;
    auto is_plain = [&] {
        if (type_of(object) == type) return true;
        const ObjectShape& shape = shape_of(object);
        if (shape.element_size != 0 || shape.far_references != nullptr || shape.collectible) return false;
        type = type_of(object);
        size = shape.fixed_size;
        references = shape.near_references;
        return true;
    };
    for (;;) {
        char* next = nullptr;
        if (old.test(object)) {
            if (reports && marking_ != nullptr) marking_->shade(object);
        } else if (!is_plain() || top - bottom > ptrdiff_t{extra_stack} - most_near_references) {
            promote(object, false);
        } else {
            __builtin_prefetch(object + prefetch_distance);
            __builtin_prefetch(object - prefetch_distance);
            old.mark(object, size);
            if (reports && marking_ != nullptr) traced_.mark(object, size);
            promoted_bytes += size;
            for (uint64_t rest = references; rest != 0; rest &= rest - 1) {
                void** slot = reinterpret_cast<void**>(object) + static_cast<unsigned>(std::countr_zero(rest));
                char* child = static_cast<char*>(*slot);
                const uintptr_t offset = reinterpret_cast<uintptr_t>(child) - base;
                if (offset >= heap_size) continue;
                const uint8_t flags = all_flags[offset >> block_shift];
                if ((flags & BlockFlags::young) != 0) {  // and so no candidate, since none is being evacuated
                    if (next != nullptr) *top++ = next;
                    next = child;
                } else if (reports) {
                    report(slot, flags, true);
                }
            }
        }
        if (next == nullptr && top == bottom) break;
        object = next != nullptr ? next : *--top;
    }
    promoted_bytes_ += promoted_bytes;
}

/// Tells the full collection of a reference to an old object, in a block with these flags.
[[gnu::always_inline]] inline void Scavenger::report(void** slot, uint8_t flags, bool remembers) {
    if (marking_ != nullptr) marking_->shade(*slot);
    if ((flags & BlockFlags::candidate) != 0 && remembers) heap_.full.evacuation().remember(slot, *slot);
}

/// Finds the object a new place, and gives that its notes. Null if it is to stay.
[[gnu::noinline]] char* Scavenger::move_slowly(char* object, size_t size, const ObjectShape& shape) {
    ObjectNotes& notes = heap_.space.notes();
    if (size > (plan_.use == Space::Use::compacting ? largest_medium_object : largest_moved_survivor)) return nullptr;
    if (notes.is_pinned(object)) return nullptr;
    if (heap_.space.has(heap_.space.index_of(object), BlockFlags::guarded) &&
        std::binary_search(plan_.neighbours.begin(), plan_.neighbours.end(), object)) {
        return nullptr;
    }
    char* to = allocate(size <= largest_small_object || size <= small_.hole.size() ? small_ : medium_, size);
    if (to == nullptr || !notes.copy(object, to)) return nullptr;
    if (shape.finalizer != ObjectShape::Finalizer::none) heap_.finalization.note_move(object, to);
    return to;
}

char* Scavenger::allocate(Cursor& cursor, size_t size) {
    if (size > cursor.hole.size()) cursor.hole = cursor.holes.next(std::max(size, smallest_hole));
    if (cursor.hole.empty()) {
        Lease lease = heap_.space.take(size, plan_.use);
        cursor = {lease.hole, lease.holes};
        if (cursor.hole.empty()) {
            most_moved_bytes_ = 0;
            return nullptr;
        }
    }
    return std::exchange(cursor.hole.start, cursor.hole.start + size);
}

/// A young keeper needs nothing, since its handle is a root here.
[[gnu::noinline]] void Scavenger::shade_keeper(const char* object) {
    for (size_t i = 0; void* keeper = heap_.embedder.keeper_of(type_of(object), i); ++i) {
        if (heap_.space.contains(keeper) && old_.test(keeper)) marking_->shade(keeper);
    }
}

template <bool reports>
[[gnu::always_inline]] inline void Scavenger::trace(void** slot, bool remembers) {
    char* object = static_cast<char*>(*slot);
    const uintptr_t offset = reinterpret_cast<uintptr_t>(object) - base_;
    if (offset >= heap_size_) return;
    const uint8_t flags = flags_[offset >> block_shift];
    if ((flags & BlockFlags::young) != 0 && !old_.test(object)) {
        if (stays_) return reports_ ? promote_in_place<true>(object) : promote_in_place<false>(object);
        char* first_word = load_unaligned<char*>(object);
        char* moved = is_tagged(first_word) ? first_word - tag : promote(object, true);
        if (moved != object) *slot = moved;
    } else if (reports) {
        report(slot, flags, remembers);
    }
}

template <bool reports>
[[gnu::noinline, gnu::flatten]] void Scavenger::trace_queued() {
    auto visit_slot = [&](void** slot) { trace<reports>(slot, true); };
    while (top_ != bottom_) {
        char* object = *--top_;
        char* resume_at = nullptr;
        if (is_tagged(object)) [[unlikely]] {
            resume_at = object - tag;
            object = *--top_;
        }
        const ObjectShape& shape = shape_of(object);
        if (shape.element_size == 0) [[likely]] {
            for_each_slot(shape, object, visit_slot);
            continue;
        }
        Range elements = elements_of(object);
        if (resume_at != nullptr) elements.start = resume_at;
        if (is_large_array(object)) {
            const size_t clean_bytes = heap_.space.next_dirty_card(elements) - elements.start;
            if (clean_bytes >= shape.element_size) elements.start += clean_bytes - clean_bytes % shape.element_size;
        }
        if (elements.size() > array_piece_bytes) {
            elements.end =
                elements.start + std::max(uint32_t{array_piece_bytes} / shape.element_size, 1U) * shape.element_size;
            *top_++ = object;
            *top_++ = elements.end + tag;
        }
        char** first = top_;
        for_each_slot(shape, elements, visit_slot);
        std::reverse(first, top_);
    }
}

/// A bit for each slot that `trace` may act on. Most under a dirty card are unchanged, and refer to old objects all
/// over the heap. Without branches, their cache misses overlap.
template <bool reports>
uint64_t Scavenger::slots_of_interest(void* const* slots, size_t count) const {
    const bool is_marking = reports && marking_ != nullptr;
    uint64_t bits = 0;
    for (size_t i = 0; i < count; ++i) {
        uintptr_t offset = reinterpret_cast<uintptr_t>(slots[i]) - base_;
        const uint64_t is_inside = offset < heap_size_ ? 1 : 0;
        offset &= 0 - is_inside;
        uint64_t matters = (flags_[offset >> block_shift] & (BlockFlags::young | BlockFlags::candidate)) != 0 ? 1 : 0;
        if (is_marking) matters |= traced_.test(reinterpret_cast<char*>(base_ + offset)) ? 0 : 1;
        bits |= (matters & is_inside) << i;
    }
    return bits;
}

/// Visits at least the references of an old object that lie in `part`.
template <bool reports>
[[gnu::flatten]] void Scavenger::trace_part(char* object, Range part, bool remembers) {
    auto visit_slot = [&](void** slot) {
        trace<reports>(slot, remembers);
        if (top_ != bottom_) drain();
    };
    const ObjectShape& shape = shape_of(object);
    if (shape.element_size == 0) return for_each_slot(shape, object, visit_slot);
    Range elements = elements_of(object);
    if (part.start > elements.start) {
        elements.start += (part.start - elements.start) / shape.element_size * shape.element_size;
    }
    elements.end = std::min(elements.end, part.end);
    if (shape.element_size != sizeof(void*)) return for_each_slot(shape, elements, visit_slot);
    for (; elements.start < elements.end; elements.start += 64 * sizeof(void*)) {
        auto* slots = reinterpret_cast<void**>(elements.start);
        uint64_t rest = slots_of_interest<reports>(slots, std::min<size_t>(elements.size() / sizeof(void*), 64));
        for (; rest != 0; rest &= rest - 1) visit_slot(slots + std::countr_zero(rest));
    }
}

void Scavenger::trace_cards(Range part, bool remembers) {
    char* object = old_.object_at(part.start);
    if (object == nullptr) object = old_.first_object_in(part);
    for (; object != nullptr; object = old_.first_object_in({object + size_of(object), part.end})) {
        if (!shape_of(object).has_references()) continue;
        const bool reports = marking_ != nullptr ? marking_->may_have_scanned(object, part) : reports_;
        reports ? trace_part<true>(object, part, remembers) : trace_part<false>(object, part, remembers);
    }
}

void Scavenger::visit_dirty_cards(bool remembers) {
    // Each run waits in a short queue while it is prefetched.
    std::array<Range, 4> queue{};
    size_t count = 0;
    auto exchange = [&](Range next) {
        const Range part = std::exchange(queue[count++ % queue.size()], next);
        card_bytes_ += part.size();
        if (!part.empty()) trace_cards(part, remembers);
    };
    heap_.space.take_dirty_cards([&](Range part) {
        for (size_t line = 0; line < card_size; line += 64) __builtin_prefetch(part.start + line);
        exchange(part);
    });
    for (size_t i = 0; i < queue.size(); ++i) exchange({});
}

void Scavenger::promote_all(std::span<const Range> runs) {
    const MarkBits old = old_;
    // Those of the last instance. A predicted comparison of types takes their loads off the critical path.
    const void* type = nullptr;
    size_t size = 0;
    for (const Range run : runs) {
        for (char* object = run.start; object != run.end; object += size) {
            __builtin_prefetch(object + 2 * prefetch_distance);
            if (type_of(object) != type) {
                const ObjectShape& shape = shape_of(object);
                size = shape.size_for(length_of(object));
                type = shape.element_size == 0 ? type_of(object) : nullptr;
                if (!shape.has_references()) skipped_bytes_ += size_t{length_of(object)} * shape.element_size;
            }
            old.mark(object, size);
        }
        promoted_bytes_ += run.size();
    }
}

void Scavenger::pin(char* object) {
    if (!heap_.space.contains(object)) return;
    if (!old_.test(object)) {
        promote(object, false);
        // It is old in time for `visit_dirty_cards`.
        if (shape_of(object).has_references() && is_large_array(object)) --top_;
    } else if (marking_ != nullptr) {
        marking_->shade(object);
    }
}

void Scavenger::visit(void** slot) {
    trace<true>(slot, false);
    if (top_ != bottom_) drain();
}

void Scavenger::visit_if_young(void** slot) {
    if (heap_.space.is_young(*slot)) visit(slot);
}

bool Scavenger::drain() {
    reports_ ? trace_queued<true>() : trace_queued<false>();
    return true;
}

void* Scavenger::survivor(void* reference) const {
    const uintptr_t offset = reinterpret_cast<uintptr_t>(reference) - base_;
    if (offset >= heap_size_ || (flags_[offset >> block_shift] & BlockFlags::young) == 0) return reference;
    if (old_.test(reference)) return reference;
    char* first_word = load_unaligned<char*>(reference);
    return is_tagged(first_word) ? first_word - tag : nullptr;
}

}  // namespace kiln::gc
