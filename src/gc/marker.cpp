#include "gc/marker.hpp"

#include <algorithm>
#include <array>

namespace kiln::gc {
namespace {

/// How many objects are being prefetched while one is scanned.
constexpr size_t prefetch_depth = 16;

constexpr size_t array_piece_bytes = 2048;

/// The most references that one object pushes without checking the mark stack's capacity.
constexpr size_t stack_headroom = 64;

}  // namespace

void Marker::grow_stack() {
    stack_.resize(std::max(stack_.size() * 2, 4 * stack_headroom));
    roomy_until_ = stack_.data() + stack_.size() - stack_headroom;
}

void Marker::drain() {
    drain_stack();
    while (!long_arrays_.empty()) {
        auto [shape, rest] = long_arrays_.back();
        size_t piece = std::max<size_t>(array_piece_bytes / shape->element_size, 1) * shape->element_size;
        if (piece < rest.size()) {
            rest.end = long_arrays_.back().range.start += piece;
        } else {
            long_arrays_.pop_back();
        }
        visit_elements(*shape, rest);
        drain_stack();
    }
}

/// The hot loop, with its state in locals. Objects pass from the mark stack through a short FIFO, which gives each
/// prefetch time to finish. Children are pushed without testing their mark bits: that load would stall on the stores
/// just made to the same words of the bitmap.
void Marker::drain_stack() {
    if (size_ == 0) return;
    const MarkBits marks = space_.marks();
    Block* const blocks = space_.blocks().data();
    const auto base = reinterpret_cast<uintptr_t>(space_.start_of(0));
    const size_t heap_size = space_.blocks().size() << block_shift;

    std::array<char*, prefetch_depth> queue{};
    size_t taken = 0, added = 0, marked_bytes = 0;
    char** top = stack_.data() + size_;
    for (;;) {
        for (; top != stack_.data() && added - taken < prefetch_depth; ++added) {
            char* upcoming = queue[added % prefetch_depth] = *--top;
            __builtin_prefetch(upcoming);
            __builtin_prefetch(marks.word_of(upcoming));
        }
        if (taken == added) break;
        char* object = queue[taken++ % prefetch_depth];
        if (marks.test(object)) continue;

        const ObjectShape& shape = shape_of(object);
        size_t size = shape.fixed_size;
        if (shape.element_size != 0 || shape.far_references != nullptr || top > roomy_until_) [[unlikely]] {
            size = size_of(object);
            size_ = top - stack_.data();
            visit_irregular(object);
            top = stack_.data() + size_;
        } else {
            for (uint64_t rest = shape.near_references; rest != 0; rest &= rest - 1) {
                char* child = *top = reinterpret_cast<char**>(object)[static_cast<unsigned>(std::countr_zero(rest))];
                top += reinterpret_cast<uintptr_t>(child) - base < heap_size ? 1 : 0;
            }
        }
        marks.mark(object, size);
        blocks[(reinterpret_cast<uintptr_t>(object) - base) >> block_shift].marked_bytes += size;
        marked_bytes += size;
    }
    size_ = 0;
    marked_bytes_ += marked_bytes;
}

void Marker::visit_irregular(char* object) {
    const ObjectShape& shape = shape_of(object);
    if (shape.element_size == 0) {
        if (size_ + stack_headroom > stack_.size()) grow_stack();
        for_each_slot(shape, object, [&](void** slot) { visit(*slot); });
        return;
    }
    Range elements = elements_of(object);
    if (!shape.has_references()) {
        skipped_bytes_ += elements.size();
    } else if (elements.size() <= array_piece_bytes) {
        visit_elements(shape, elements);
    } else {
        long_arrays_.push_back({&shape, elements});
    }
}

void Marker::visit_elements(const ObjectShape& shape, Range elements) {
    if (shape.element_size == sizeof(void*)) {
        for (char* slot = elements.start; slot < elements.end; slot += sizeof(void*)) {
            visit(*reinterpret_cast<void**>(slot));
        }
        return;
    }
    for (char* element = elements.start; element < elements.end; element += shape.element_size) {
        for_each_slot(shape, element, [&](void** slot) { visit(*slot); });
    }
}

/// Visits at least the references of `object` that lie in `part`.
void Marker::visit_part(char* object, Range part) {
    const ObjectShape& shape = shape_of(object);
    if (shape.element_size == 0) {
        for_each_slot(shape, object, [&](void** slot) { visit(*slot); });
    } else if (shape.has_references()) {
        Range elements = elements_of(object);
        if (part.start > elements.start) {
            elements.start += (part.start - elements.start) / shape.element_size * shape.element_size;
        }
        visit_elements(shape, {elements.start, std::min(elements.end, part.end)});
    }
}

size_t Marker::visit_dirty_cards(size_t block_index) {
    Block::Kind kind = space_.blocks()[block_index].kind;
    if (kind == Block::Kind::free) return 0;
    char* large = kind == Block::Kind::small ? nullptr : space_.large_object_of(block_index);
    const MarkBits& marks = space_.marks();
    if (large != nullptr && !marks.test(large)) return 0;

    char* block = space_.start_of(block_index);
    const uint8_t* cards = space_.cards().cards + space_.cards().index_of(block);
    const uint8_t* end = cards + cards_per_block;
    size_t count = 0;
    for (const uint8_t* card = cards; card != end;) {
        card = static_cast<const uint8_t*>(std::memchr(card, CardTable::dirty, end - card));
        if (card == nullptr) break;
        Range part{block + (card - cards) * card_size, nullptr};
        for (; card != end && *card == CardTable::dirty; ++card) ++count;
        part.end = block + (card - cards) * card_size;
        if (large != nullptr) {
            visit_part(large, part);
            continue;
        }
        char* object = marks.object_at(part.start);
        if (object == nullptr) object = marks.first_object_in(part);
        for (; object != nullptr; object = marks.first_object_in({object + size_of(object), part.end})) {
            visit_part(object, part);
        }
    }
    return count;
}

}  // namespace kiln::gc
