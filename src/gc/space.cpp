#include "gc/space.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "os/resource_limits.hpp"
#include "support/error.hpp"
#include "support/sanitizers.hpp"

namespace kiln::gc {
namespace {

/// A thousand of these take half of a 47-bit address space.
constexpr size_t default_capacity = size_t{64} << 30;
constexpr size_t largest_capacity = size_t{512} << 30;  // keeps the card mask within a signed immediate
constexpr size_t smallest_capacity = size_t{16} << 20;

/// As on .NET, a heap may fill three quarters of its container, and this much of any.
constexpr size_t smallest_container_heap = size_t{20} << 20;

/// A heap that stays below this never pays for a large page.
constexpr size_t small_page_bytes = ReservedMemory::large_page_size;

/// A block with less free space than this is left alone.
constexpr size_t smallest_useful_space = block_size / 8;

/// Bump allocation is slow in a block whose holes are smaller than this on average; see `file_for_reuse`.
constexpr size_t comfortable_hole = 1024;

constexpr size_t reserve_size = size_t{1} << 20;

constexpr int poison_byte = 0xDB;

}  // namespace

Space::Space(size_t limit) : follows_container_(limit == 0) {
    // Objects never move, so large ones need spare addresses to find a contiguous range.
    size_t wanted = limit == 0 ? default_capacity : std::bit_ceil(std::min(limit, largest_capacity) * 4);
    // Of a limited address space, most is left to stacks, code and native libraries, unless the heap is to have more.
    size_t room = address_space_left();
    wanted = std::min(wanted, std::max(room / 3, std::min(limit, room / 4 * 3)));
    capacity_ = align_up(std::clamp(wanted, smallest_capacity, largest_capacity), smallest_capacity);
    reserve();
    limit_ = limit == 0 ? capacity_ : std::min(limit, capacity_);
}

size_t Space::limit() const {
    std::optional<size_t> container = follows_container_ ? container_memory_limit() : std::nullopt;
    return container ? std::min(limit_, std::max(*container / 4 * 3, smallest_container_heap)) : limit_;
}

// A small heap need not find out about its container.
bool Space::allows(size_t bytes) const { return bytes <= (bytes <= smallest_container_heap ? limit_ : limit()); }

void Space::reserve() {
    // The side tables take 1/64 + 1/128 of the capacity, and 1/256 + 1/32768 of the next power of two.
    while (!memory_.reserve(capacity_ + capacity_ / 31 + ReservedMemory::large_page_size)) {
        if (capacity_ == smallest_capacity) fail("cannot create a heap: the process is out of address space");
        capacity_ = align_up(capacity_ / 2, smallest_capacity);
    }
    char* next = memory_.data();
    auto carve = [&](size_t size) { return reinterpret_cast<uint8_t*>(std::exchange(next, next + size)); };
    auto* mark_words = reinterpret_cast<uint64_t*>(carve(capacity_ / 64));
    object_flags_ = carve(capacity_ / 128);
    size_t card_count = std::bit_ceil(capacity_) >> CardTable::card_shift;
    cards_.cards = carve(card_count);
    cards_.summary = carve(card_count / cards_per_block);
    cards_.card_mask = static_cast<uint32_t>(card_count - 1);
    base_ = reinterpret_cast<char*>(align_up(reinterpret_cast<uintptr_t>(next), ReservedMemory::large_page_size));
    marks_ = MarkBits(base_, mark_words);
    exempt_from_race_checks(base_, capacity_);
}

BlockLease Space::take_small(size_t size) {
    size_t index = take_recyclable(recyclable_, size);
    return lease(index != no_block ? index : take_free(1));
}

BlockLease Space::take_from_reserve(size_t size) {
    size_t index = take_recyclable(recyclable_in_reserve_, size);
    if (index == no_block && reserve_blocks_ < reserve_size >> block_shift && (index = claim_free_run(1)) != no_block) {
        blocks_[index].in_reserve = true;
        ++reserve_blocks_;
    }
    return lease(index);
}

BlockLease Space::lease(size_t index) {
    if (index == no_block) return {};
    bool zeroed = false;
    if (blocks_[index].kind == Block::Kind::free) {
        zeroed = !note_written(index);
        blocks_[index].kind = Block::Kind::small;
        blocks_[index].extent = block_size;
    }
    young_blocks_.push_back({index, blocks_[index].marked_bytes});
    return {start_of(index), blocks_[index].extent, zeroed};
}

char* Space::take_large(size_t size, std::vector<Range>& written) {
    size_t count = align_up(size, block_size) >> block_shift;
    size_t first = take_free(count);
    if (first == no_block) return nullptr;
    char* object = start_of(first);
    for (size_t i = 0; i < count; ++i) {
        blocks_[first + i].kind = i == 0 ? Block::Kind::large : Block::Kind::large_tail;
        blocks_[first + i].extent = static_cast<uint32_t>(i == 0 ? count : i);
        if (!note_written(first + i)) continue;
        char* start = start_of(first + i);
        if (written.empty() || written.back().end != start) written.push_back({start, start});
        written.back().end = std::min(start + block_size, object + size);
    }
    young_blocks_.push_back({first, 0});
    return object;
}

/// Returns whether the block had been written before.
bool Space::note_written(size_t index) {
    if (std::exchange(blocks_[index].written, true)) return true;
    ++written_blocks_;
    return false;
}

size_t Space::take_recyclable(Bins& bins, size_t size) {
    for (size_t bin = std::bit_width(size - 1); bin < bins.size(); ++bin) {
        if (bins[bin].empty()) continue;
        size_t index = bins[bin].back();
        bins[bin].pop_back();
        return index;
    }
    return no_block;
}

size_t Space::take_free(size_t count) {
    size_t first = allows((used_blocks_ + count) << block_shift) ? claim_free_run(count) : no_block;
    if (first != no_block) used_blocks_ += count;
    return first;
}

size_t Space::claim_free_run(size_t count) {
    size_t first = find_free_run(count);
    if ((first + count) << block_shift > capacity_) return no_block;
    if (first + count > blocks_.size()) grow(first + count);
    for (size_t index = first; index < first + count; ++index) free_set_[index / 64] &= ~(uint64_t{1} << index % 64);
    return first;
}

/// The run may reach past the blocks that exist so far.
size_t Space::find_free_run(size_t count) {
    size_t& hint = free_run_hints_[std::min(count, hinted_run_lengths) - 1];
    size_t first = next_with_freedom(hint, true);
    while (count > 1) {
        size_t end = next_with_freedom(first, false);
        if (end - first >= count || end == blocks_.size()) break;
        first = next_with_freedom(end, true);
    }
    if (count <= hinted_run_lengths) hint = first;
    return first;
}

/// The first block from `index` on that is free, or that is not; the number of blocks if there is none.
size_t Space::next_with_freedom(size_t index, bool free) const {
    while (index < blocks_.size()) {
        uint64_t bits = (free ? free_set_[index / 64] : ~free_set_[index / 64]) >> index % 64;
        if (bits != 0) return std::min(index + std::countr_zero(bits), blocks_.size());
        index = (index | 63) + 1;
    }
    return blocks_.size();
}

void Space::grow(size_t block_count) {
    constexpr size_t small_page_blocks = small_page_bytes >> block_shift;
    if (blocks_.size() <= small_page_blocks && block_count > small_page_blocks) {
        ReservedMemory::prefer_large_pages(base_ + small_page_bytes, capacity_ - small_page_bytes);
    }
    free_set_.resize((block_count + 63) / 64);
    blocks_.resize(block_count);
}

void Space::clear_marks() {
    for (size_t index = 0; index < blocks_.size(); ++index) {
        Block& block = blocks_[index];
        if (std::exchange(block.marked_bytes, 0) == 0) continue;
        char* start = start_of(index);
        if (block.kind == Block::Kind::small) {
            std::fill_n(marks_.word_of(start), MarkBits::words_per_block, 0);
        } else {
            *marks_.word_of(start) = 0;
            *marks_.word_of(start + size_of(start) - 8) = 0;
        }
    }
}

void Space::forget_holes() {
    for (auto& bin : recyclable_) bin.clear();
    for (auto& bin : recyclable_in_reserve_) bin.clear();
}

void Space::sweep(bool full, bool poison) {
    for (auto [index, marked_bytes_before] : young_blocks_) {
        size_t count = blocks_[index].kind == Block::Kind::large ? blocks_[index].extent : 1;
        bool has_young_cards = blocks_[index].kind == Block::Kind::small || shape_of(start_of(index)).has_references();
        for (size_t i = 0; has_young_cards && i < count; ++i) clean_cards(index + i);
        if (!full) sweep_block(index, blocks_[index].marked_bytes != marked_bytes_before, poison);
    }
    young_blocks_.clear();
    if (full) {
        forget_holes();
        // Downwards, so that the lowest blocks are reused first and the top of the heap can empty.
        for (size_t index = blocks_.size(); index-- > 0;) sweep_block(index, true, poison);
    }
    free_run_hints_.fill(0);
}

void Space::sweep_block(size_t index, bool gained_objects, bool poison) {
    const Block& block = blocks_[index];
    if (block.kind == Block::Kind::large && block.marked_bytes == 0) {
        if (poison) std::memset(start_of(index), poison_byte, block_size);
        free_blocks(index, block.extent);
    }
    if (block.kind != Block::Kind::small) return;
    if (poison) {
        Holes holes(marks_, start_of(index));
        for (Range hole = holes.next(8); !hole.empty(); hole = holes.next(8)) {
            std::memset(hole.start, poison_byte, hole.size());
        }
    }
    if (block.marked_bytes == 0) {
        free_blocks(index, 1);
    } else if (block_size - block.marked_bytes >= smallest_useful_space) {
        file_for_reuse(index, gained_objects);
    }
}

/// Lists a partly used block for reuse. One with small holes is listed only if it gained survivors in this cycle.
/// Otherwise every cycle would allocate slowly through the same holes, so it is left out until the next full
/// collection.
void Space::file_for_reuse(size_t index, bool gained_objects) {
    size_t count = 0, usable = 0, largest = 0;
    Holes holes(marks_, start_of(index));
    for (Range hole = holes.next(smallest_hole); !hole.empty(); hole = holes.next(smallest_hole)) {
        ++count;
        usable += hole.size();
        largest = std::max(largest, hole.size());
    }
    if (usable < smallest_useful_space || (!gained_objects && usable < count * comfortable_hole)) return;
    blocks_[index].extent = static_cast<uint32_t>(usable);
    Bins& bins = blocks_[index].in_reserve ? recyclable_in_reserve_ : recyclable_;
    bins[std::bit_width(largest) - 1].push_back(static_cast<uint32_t>(index));
}

void Space::free_blocks(size_t index, size_t count) {
    for (size_t i = index; i < index + count; ++i) {
        blocks_[i].kind = Block::Kind::free;
        free_set_[i / 64] |= uint64_t{1} << i % 64;
    }
    (std::exchange(blocks_[index].in_reserve, false) ? reserve_blocks_ : used_blocks_) -= count;
}

void Space::release_free_blocks(size_t kept_bytes) {
    size_t to_keep = kept_bytes >> block_shift;
    for (size_t first = next_with_freedom(0, true); first < blocks_.size();) {
        size_t end = next_with_freedom(first, false);
        size_t kept = std::min(to_keep, end - first);
        to_keep -= kept;
        release(first + kept, end - first - kept);
        first = next_with_freedom(end, true);
    }
}

void Space::release(size_t index, size_t count) {
    constexpr size_t blocks_per_page = (size_t{64} << 10) >> block_shift;  // the largest page of any supported system
    size_t first = align_up(index, blocks_per_page), end = (index + count) / blocks_per_page * blocks_per_page;
    size_t written = 0;
    for (size_t i = first; i < end; ++i) written += std::exchange(blocks_[i].written, false) ? 1 : 0;
    if (written == 0) return;
    written_blocks_ -= written;
    size_t size = (end - first) << block_shift;
    ReservedMemory::discard(start_of(first), size);
    ReservedMemory::discard(marks_.word_of(start_of(first)), size / 64);
}

size_t Space::next_dirty_block(size_t index) const {
    size_t summary_size = (size_t{cards_.card_mask} + 1) / cards_per_block;
    while (index < blocks_.size()) {
        size_t position = cards_.index_of(start_of(index)) >> CardTable::summary_shift;
        size_t count = std::min(blocks_.size() - index, summary_size - position);  // the table wraps around
        const uint8_t* from = cards_.summary + position;
        if (const void* found = std::memchr(from, CardTable::dirty, count)) {
            return index + (static_cast<const uint8_t*>(found) - from);
        }
        index += count;
    }
    return index;
}

void Space::clean_cards(size_t index) const {
    size_t card = cards_.index_of(start_of(index));
    std::memset(cards_.cards + card, CardTable::clean, cards_per_block);
    uint8_t& summary = cards_.summary[card >> CardTable::summary_shift];
    if (summary != CardTable::clean) summary = CardTable::clean;
}

// A store outside the heap may dirty one of these cards meanwhile. Either value will do, so the race is harmless.
[[gnu::no_sanitize("thread")]] void Space::make_cards_young(Range range) const {
    size_t first = align_up(offset_of(range.start), card_size), end = offset_of(range.end) & ~(card_size - 1);
    while (first < end) {
        size_t stop = std::min(end, align_up(first + 1, block_size));  // the table may wrap between blocks
        std::memset(cards_.cards + cards_.index_of(base_ + first), CardTable::young, (stop - first) / card_size);
        first = stop;
    }
}

}  // namespace kiln::gc
