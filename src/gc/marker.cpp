#include "gc/marker.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "gc/try_allocating.hpp"

namespace kiln::gc {
namespace {

/// How many objects are being prefetched while one is scanned.
constexpr size_t prefetch_depth = 16;

constexpr size_t array_piece_bytes = 2048;

/// The work between two looks at the clock.
constexpr size_t batch_bytes = size_t{16} << 10;

/// An instance without far references has no more than this.
constexpr size_t most_near_references = 64;

constexpr size_t longest_stack = size_t{16} << 10;

constexpr size_t most_shared_objects = 256;
constexpr size_t most_searched_arrays = 8;

/// The whole elements in about `bytes`.
size_t piece_of(const ObjectShape& shape, size_t bytes) {
    return std::max<size_t>(bytes / shape.element_size, 1) * shape.element_size;
}

}  // namespace

bool Marker::grow(size_t count) {
    failed_ |= !try_allocating([&] {
        if (capacity_ >= longest_stack) {
            char** middle = stack_.get() + size_ / 2;
            spilled_.emplace_back(stack_.get(), middle);
            size_ = std::copy(middle, stack_.get() + size_, stack_.get()) - stack_.get();
            return;
        }
        const size_t capacity = std::max(2 * capacity_, size_ + count + 1024);
        auto larger = std::make_unique_for_overwrite<char*[]>(capacity);
        std::copy_n(stack_.get(), size_, larger.get());
        stack_ = std::move(larger);
        capacity_ = capacity;
    });
    return size_ + count <= capacity_;
}

void Marker::add_long_array(Elements elements) {
    failed_ |= !try_allocating([&] { long_arrays_.push_back(elements); });
}

void Marker::add_spilled(std::vector<char*>& objects) {
    failed_ |= !try_allocating([&] { spilled_.push_back(std::move(objects)); });
}

void Marker::work(bool in_parallel) {
    const bool remembers = shared_.evacuation.has_candidates();
    for (const size_t end = traced_bytes() + batch_bytes; traced_bytes() < end && has_work();) {
        if (size_ == 0 && !spilled_.empty()) {
            const std::vector<char*> objects = std::move(spilled_.back());
            spilled_.pop_back();
            for (char* object : objects) push(object);
        }
        if (size_ == 0) {
            scan_array_piece();
            continue;
        }
        const size_t bytes = end - traced_bytes();
        if (in_parallel) {
            remembers ? mark_queued<true, true>(bytes) : mark_queued<true, false>(bytes);
        } else {
            remembers ? mark_queued<false, true>(bytes) : mark_queued<false, false>(bytes);
        }
        if (size_ != 0 || !spilled_.empty()) break;
    }
    if (!failed_) return;
    size_ = 0;
    spilled_.clear();
    long_arrays_.clear();
}

/// The hot loop, with its state in locals. Objects pass from the mark stack through a short FIFO, which gives each
/// prefetch time to finish. Children are pushed without testing their mark bits: that load would stall on the stores
/// just made to the same words of the bitmap.
template <bool in_parallel, bool remembers>
void Marker::mark_queued(size_t most_bytes) {
    constexpr size_t headroom = most_near_references + prefetch_depth;
    if (!make_room(headroom)) return;
    const Space& space = shared_.space;
    const MarkBits marks = space.traced();
    const auto base = reinterpret_cast<uintptr_t>(space.start_of(0));
    const size_t heap_size = space.block_count() << block_shift;
    const uint8_t* const flags = space.flags();

    std::array<char*, prefetch_depth> queue{};
    size_t taken = 0, added = 0, marked_bytes = 0;
    auto mark = [&](char* object, size_t size) __attribute__((always_inline)) {
        if (!in_parallel) {
            marks.mark(object, size);
        } else if (!marks.mark_shared(object, size)) {
            return false;
        }
        marked_bytes += size;
        return true;
    };
    char** bottom = stack_.get();
    char** top = bottom + size_;
    char** roomy_until = bottom + capacity_ - headroom;
    for (size_t cost = 0; cost < most_bytes;) {
        for (; top != bottom && added - taken < prefetch_depth; ++added) {
            char* upcoming = queue[added % prefetch_depth] = *--top;
            __builtin_prefetch(upcoming);
            __builtin_prefetch(marks.word_of(upcoming));
        }
        if (taken == added) break;
        char* object = queue[taken++ % prefetch_depth];
        cost += 24;
        if (in_parallel ? marks.test_shared(object) : marks.test(object)) continue;

        const ObjectShape& shape = shape_of(object);
        if (shape.element_size != 0 || shape.far_references != nullptr || shape.collectible || top > roomy_until)
            [[unlikely]] {
            const size_t size = shape.size_for(length_of(object));
            if (!mark(object, size)) continue;
            if (!shape.has_references() && !shape.collectible) {
                unscanned_bytes_ += size_t{length_of(object)} * shape.element_size;
                cost += size / 1024;
                continue;
            }
            size_ = top - bottom;
            scan_irregular(object);
            if (!make_room(headroom)) return;
            cost += std::min(size, array_piece_bytes);
            bottom = stack_.get();
            top = bottom + size_;
            roomy_until = bottom + capacity_ - headroom;
            continue;
        }
        uint64_t rest = shape.near_references;
        if (!mark(object, shape.fixed_size)) continue;
        for (; rest != 0; rest &= rest - 1) {
            char** slot = reinterpret_cast<char**>(object) + static_cast<unsigned>(std::countr_zero(rest));
            char* child = *slot;
            const uintptr_t offset = reinterpret_cast<uintptr_t>(child) - base;
            if (offset >= heap_size) continue;
            *top++ = child;
            if (remembers && (flags[offset >> block_shift] & BlockFlags::candidate) != 0) remember(slot, child);
        }
    }
    size_ = top - bottom;
    while (added != taken) push(queue[--added % prefetch_depth]);
    marked_bytes_ += marked_bytes;
}

void Marker::scan_irregular(char* object) {
    const ObjectShape& shape = shape_of(object);
    if (shape.collectible) {
        for (size_t i = 0; void* keeper = shared_.embedder.keeper_of(type_of(object), i); ++i) {
            if (shared_.space.contains(keeper)) push(keeper);
        }
    }
    if (shape.element_size != 0) {
        Range elements = elements_of(object);
        if (!shape.has_references() || elements.size() > array_piece_bytes) {
            unscanned_bytes_ += elements.size();
            if (shape.has_references()) add_long_array({&shape, elements});
            return;
        }
    }
    for_each_slot(object, [&](void** slot) { visit(slot); });
}

void Marker::scan_array_piece() {
    auto [shape, rest] = long_arrays_.back();
    if (size_t piece = piece_of(*shape, array_piece_bytes); piece < rest.size()) {
        rest.end = long_arrays_.back().range.start += piece;
    } else {
        long_arrays_.pop_back();
    }
    unscanned_bytes_ -= rest.size();
    for_each_slot(*shape, rest, [&](void** slot) { visit(slot); });
}

[[gnu::always_inline]] inline void Marker::visit(void** slot) {
    const Space& space = shared_.space;
    void* object = *slot;
    if (!space.contains(object)) return;
    push(object);
    if (space.has(space.index_of(object), BlockFlags::candidate)) remember(slot, object);
}

[[gnu::noinline]] void Marker::remember(const void* slot, const void* object) {
    if (shared_.space.index_of(slot) == shared_.space.index_of(object)) return;
    std::lock_guard lock(shared_.evacuation_mutex);
    shared_.evacuation.remember(slot, object);
}

bool Marker::is_waiting_to_scan(Range part) const {
    const auto count = static_cast<ptrdiff_t>(std::min(long_arrays_.size(), most_searched_arrays));
    return std::any_of(long_arrays_.begin(), long_arrays_.begin() + count, [&](const Elements& rest) {
        return rest.range.start <= part.start && part.end <= rest.range.end;
    });
}

void Marker::share_with(Marker& other) {
    if (!long_arrays_.empty()) {
        Elements& last = long_arrays_.back();
        Elements given = last;
        if (last.range.size() > 4 * std::max<size_t>(array_piece_bytes, last.shape->element_size)) {
            given.range.start = last.range.end = last.range.start + piece_of(*last.shape, last.range.size() / 2);
        } else {
            long_arrays_.pop_back();
        }
        // The count goes with the elements, so that neither marker's `traced_bytes` changes.
        hand_over_counts(other, given.range.size(), given.range.size());
        return other.add_long_array(given);
    }
    if (!spilled_.empty()) {
        other.add_spilled(spilled_.back());
        return spilled_.pop_back();
    }
    // The oldest entries tend to lead to the most objects.
    const size_t count = std::min((size_ + 1) / 2, most_shared_objects);
    for (size_t i = 0; i < count; ++i) other.push(stack_[i]);
    size_ -= count;
    const size_t gap = std::min(count, size_);
    std::copy_n(stack_.get() + size_ + count - gap, gap, stack_.get());
}

void Marker::hand_over_counts(Marker& other, size_t marked_bytes, size_t unscanned_bytes) {
    marked_bytes_ -= marked_bytes;
    other.marked_bytes_ += marked_bytes;
    unscanned_bytes_ -= unscanned_bytes;
    other.unscanned_bytes_ += unscanned_bytes;
}

void Marker::hand_over_to(Marker& other) {
    for (size_t i = 0; i < size_; ++i) other.push(stack_[i]);
    size_ = 0;
    for (std::vector<char*>& objects : spilled_) other.add_spilled(objects);
    spilled_.clear();
    for (Elements elements : long_arrays_) other.add_long_array(elements);
    long_arrays_.clear();
    hand_over_counts(other, marked_bytes_, unscanned_bytes_);
    other.failed_ |= failed_;
}

}  // namespace kiln::gc
