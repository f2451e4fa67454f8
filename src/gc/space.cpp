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

/// The two bitmaps and the cards.
constexpr size_t table_bytes_per_block = 2 * block_size / 64 + cards_per_block;

/// A block with less free space than this is left alone.
constexpr size_t smallest_useful_space = block_size / 8;

/// Bump allocation is slow in a block whose holes are smaller than this on average.
constexpr size_t comfortable_hole = 1024;

constexpr size_t reserve_size = size_t{1} << 20;

constexpr size_t blocks_released_at_once = ReservedMemory::large_page_size >> block_shift;

constexpr int poison_byte = 0xDB;

}  // namespace

Space::Space(size_t limit, MemoryAccount* account, bool poisons)
    : follows_container_(limit == 0),
      poisons_(poisons),
      account_(account != nullptr && account->has_limit() ? account : nullptr),
      charge_(account, MemoryKind::heap),
      notes_(account) {
    if (limit == 0 && account_ != nullptr) limit = account_->limit();
    // Large objects never move, so they need spare addresses to find a contiguous range.
    size_t wanted = limit == 0 ? std::min(default_capacity, ReservedMemory::largest_useful_size())
                               : std::bit_ceil(std::min(limit, largest_capacity) * 4);
    // Of a limited address space, most is left to stacks, code and native libraries, unless the heap is to have more.
    size_t room = address_space_left();
    wanted = std::min(wanted, std::max(room / 3, std::min(limit, room / 4 * 3)));
    capacity_ = align_up(std::clamp(wanted, smallest_capacity, largest_capacity), smallest_capacity);
    reserve();
    limit_ = limit == 0 ? capacity_ : std::min(limit, capacity_);
    empty_bins();
}

Space::~Space() {
    for (size_t index = 0; index < block_count_; ++index) notes_.prune(index, nullptr);
}

size_t Space::limit_outside_container() const {
    if (account_ == nullptr) return limit_;
    // With no heap at all, a script could not even free the rest of its memory.
    size_t share = std::max(account_->limit_of(MemoryKind::heap), account_->limit() / 16);
    share -= std::min(share, notes_.bytes());
    return std::min(limit_, share / (block_size + table_bytes_per_block) * block_size);
}

size_t Space::limit() const {
    std::optional<size_t> container = follows_container_ ? container_memory_limit() : std::nullopt;
    size_t own = limit_outside_container();
    return container ? std::min(own, std::max(*container / 4 * 3, smallest_container_heap)) : own;
}

// A small heap need not find out about its container.
bool Space::allows(size_t bytes) const {
    return bytes <= (bytes <= smallest_container_heap ? limit_outside_container() : limit());
}

void Space::reserve() {
    // The side tables take 2/64 + 1/128 + 33/32768 of the capacity, and 1/256 + 1/32768 of the next power of two.
    while (!memory_.reserve_addresses(capacity_ + capacity_ / 20 + ReservedMemory::large_page_size)) {
        if (capacity_ == smallest_capacity) fail("cannot create a heap: the process is out of address space");
        capacity_ = align_up(capacity_ / 2, smallest_capacity);
    }
    char* next = memory_.data();
    auto carve = [&](size_t size) { return reinterpret_cast<uint8_t*>(std::exchange(next, next + size)); };
    auto* old_words = reinterpret_cast<uint64_t*>(carve(capacity_ / 64));
    auto* traced_words = reinterpret_cast<uint64_t*>(carve(capacity_ / 64));
    object_flags_ = carve(capacity_ / 128);
    size_t card_count = std::bit_ceil(capacity_) >> CardTable::card_shift;
    cards_.cards = carve(card_count);
    cards_.summary = carve(card_count / cards_per_block);
    cards_.card_mask = static_cast<uint32_t>(card_count - 1);
    flags_ = carve(capacity_ >> block_shift);
    blocks_ = reinterpret_cast<Block*>(carve((capacity_ >> block_shift) * sizeof(Block)));
    base_ = reinterpret_cast<char*>(align_up(reinterpret_cast<uintptr_t>(next), ReservedMemory::large_page_size));
    // A store to any address may dirty a card.
    if (!ReservedMemory::commit(cards_.cards, reinterpret_cast<uint8_t*>(blocks_) - cards_.cards))
        fail("cannot create a heap: the system is out of memory");
    old_ = MarkBits(base_, old_words, blocks_, 0);
    traced_ = MarkBits(base_, traced_words, blocks_, 1);
    notes_.attach(base_, blocks_);
    exempt_from_race_checks(base_, capacity_);
}

Lease Space::take(size_t size, Use use, size_t most_blocks) {
    Lease lease;
    auto found = [&](const Lease& offer) { return !(lease = offer).hole.empty(); };
    if (use == Use::reserve) return found(take_holes(reserved_, size)) ? lease : take_free(size, use, 1);
    if (use != Use::nursery && found(take_holes(cramped_, size))) return lease;
    if (found(take_holes(roomy_, size)) || found(take_free(size, use, most_blocks))) return lease;
    return take_holes(cramped_, size);
}

/// Blocks are never unlinked from the middle of a bin, so an entry may be out of date.
Lease Space::take_holes(Bins& bins, size_t size) {
    size = std::max(size, smallest_hole);
    constexpr uint8_t checked = BlockFlags::used | BlockFlags::young | BlockFlags::candidate | BlockFlags::in_reserve;
    const uint8_t wanted = BlockFlags::used | (&bins == &reserved_ ? BlockFlags::in_reserve : 0);
    for (size_t bin = std::bit_width(size - 1); bin < bins.size(); ++bin) {
        while (bins[bin] != no_block) {
            size_t index = std::exchange(bins[bin], blocks_[bins[bin]].next_in_bin);
            set(index, BlockFlags::in_bin, false);
            if ((flags_[index] & checked) != wanted) continue;
            Holes holes(old_, index, start_of(index));
            Range hole = holes.next(size);
            if (hole.empty()) continue;
            add_young(index, BlockFlags::young_cards);
            return {hole, holes, block_size - old_.marked_bytes(index)};
        }
    }
    return {};
}

Lease Space::take_free(size_t size, Use use, size_t most_blocks) {
    Span span = span_for(size, most_blocks);
    if (use == Use::nursery && span.blocks > 1) {
        // For objects that will soon die, the memory that was just used is worth more than a good fit.
        const size_t lowest = free_.find_run(align_up(size, block_size) >> block_shift);
        const size_t end = free_.next(lowest, false);
        if (end < block_count_ && end - lowest < span.blocks) span = span_for(size, end - lowest);
    }
    size_t first = claim(span.blocks, use);
    while (first == no_block && (span.blocks - 1) << block_shift >= size) {
        span = span_for(size, span.blocks / 2);
        first = claim(span.blocks, use);
    }
    if (first == no_block) return {};
    const bool has_young_cards = size < block_size;  // a longer array has few stores for each card, or none
    bool zeroed = true;
    for (size_t index = first; index < first + span.blocks; ++index) {
        zeroed &= !note_written(index);
        add_young(index, has_young_cards ? BlockFlags::young_cards : 0);
    }
    size_t offset = span.slack == 0 ? 0 : colour_offset(span.slack, colour_++);
    return {{start_of(first) + offset, start_of(first + span.blocks)},
            {},
            span.blocks << block_shift,
            zeroed,
            has_young_cards};
}

char* Space::take_large(size_t size, std::vector<Range>& written) {
    Span span = span_for(size, 0);
    size_t first = claim(span.blocks, Use::nursery);
    if (first == no_block) return nullptr;
    // First, so that the blocks are freed again if the list cannot grow.
    for (size_t i = 0; i < span.blocks; ++i) add_young(first + i, 0);
    char* object = start_of(first) + colour_offset(span.slack, colour_++);
    for (size_t index = first; index < first + span.blocks; ++index) {
        if (!note_written(index)) continue;
        char* start = std::max(object, start_of(index));
        if (written.empty() || written.back().end != start) written.push_back({start, start});
        written.back().end = std::min(start_of(index + 1), object + size);
    }
    return object;
}

/// Covers a block more than is asked for, since scans of the tables read a little past their ends.
bool Space::commit(size_t block_count) {
    if (block_count < committed_blocks_) return true;
    const size_t first = committed_blocks_;
    const size_t end = std::min(align_up(block_count + 1, blocks_released_at_once), capacity_ >> block_shift);
    const auto commit_table = [&](void* table, size_t bytes_per_block) {
        return ReservedMemory::commit(static_cast<char*>(table) + first * bytes_per_block,
                                      (end - first) * bytes_per_block);
    };
    if (!commit_table(base_, block_size) || !commit_table(blocks_, sizeof(Block)) ||
        !commit_table(old_.word_of(base_), block_size / 64) || !commit_table(traced_.word_of(base_), block_size / 64) ||
        !commit_table(object_flags_, block_size / 128)) {
        return false;
    }
    committed_blocks_ = end;
    return true;
}

/// The new blocks are not yet in the free set.
bool Space::grow(size_t block_count) {
    if (block_count << block_shift > capacity_ || !commit(block_count) || !free_.grow(block_count)) return false;
    constexpr size_t small_page_blocks = small_page_bytes >> block_shift;
    if (block_count_ <= small_page_blocks && block_count > small_page_blocks) {
        ReservedMemory::prefer_large_pages(base_ + small_page_bytes, capacity_ - small_page_bytes);
    }
    block_count_ = block_count;
    return true;
}

size_t Space::claim(size_t count, Use use) {
    const bool is_reserve = use == Use::reserve;
    const size_t bytes = ((is_reserve ? reserve_blocks_ : used_blocks_) + count) << block_shift;
    if (is_reserve ? bytes > reserve_size : !allows(use == Use::compacting ? bytes - bytes / 8 : bytes))
        return no_block;
    const size_t first = free_.find_run(count), end = first + count;
    if (end > block_count_ && !grow(end)) return no_block;
    size_t unwritten = 0;
    for (size_t index = first; index < end; ++index) {
        free_.remove(index);
        set(index, BlockFlags::used | (is_reserve ? BlockFlags::in_reserve : 0), true);
        unwritten += has(index, BlockFlags::written) ? 0 : 1;
    }
    (is_reserve ? reserve_blocks_ : used_blocks_) += count;
    // Free blocks that were passed over must not keep the heap's real size above its limit.
    if (count > 1 && unwritten != 0 && !allows((written_blocks_ + unwritten) << block_shift)) release_all();
    return first;
}

void Space::add_young(size_t index, uint8_t flags) {
    if (!has(index, BlockFlags::young)) {
        blocks_[index].next_young = std::exchange(first_young_, static_cast<uint32_t>(index));
    }
    set(index, BlockFlags::young | flags, true);
}

/// Returns whether the block had been written before.
bool Space::note_written(size_t index) {
    if (has(index, BlockFlags::written)) return true;
    set(index, BlockFlags::written, true);
    set_written_blocks(written_blocks_ + 1);
    return false;
}

void Space::set_written_blocks(size_t count) {
    written_blocks_ = count;
    charge_.set(count * (block_size + table_bytes_per_block));
}

void Space::make_young(char* object, size_t size) {
    old_.unmark(object, size);
    for (size_t index = index_of(object); index <= index_of(object + size - 1); ++index) add_young(index, 0);
}

void Space::sweep_young() {
    while (first_young_ != no_block) {
        size_t index = std::exchange(first_young_, blocks_[first_young_].next_young);
        if (has(index, BlockFlags::young_cards)) clean_cards(index);
        set(index, BlockFlags::young | BlockFlags::young_cards, false);
        sweep_used(index);
    }
}

void Space::adopt_traced() {
    std::swap(old_, traced_);
    empty_bins();
}

void Space::empty_bins() {
    for (Bins* bins : {&roomy_, &cramped_, &reserved_}) bins->fill(no_block);
    std::for_each_n(flags_, block_count_, [](uint8_t& flags) { flags &= ~BlockFlags::in_bin; });
}

void Space::sweep(size_t index) {
    traced_.clear_block(index);
    if (has(index, BlockFlags::used)) sweep_used(index);
}

void Space::sweep_used(size_t index) {
    const size_t marked_bytes = old_.marked_bytes(index);
    if (blocks_[index].notes != nullptr) notes_.prune(index, &old_);
    if (poisons_ && marked_bytes != block_size) poison(index);
    if (marked_bytes == 0) {
        --(has(index, BlockFlags::in_reserve) ? reserve_blocks_ : used_blocks_);
        set(index, BlockFlags::used | BlockFlags::in_reserve | BlockFlags::candidate, false);
        free_.add(index);
    } else if (block_size - marked_bytes >= smallest_useful_space) {
        if (!has(index, BlockFlags::in_bin | BlockFlags::candidate)) file_for_reuse(index);
    }
}

void Space::poison(size_t index) const {
    Holes holes(old_, index, start_of(index));
    for (Range hole = holes.next(8); !hole.empty(); hole = holes.next(8)) {
        std::memset(hole.start, poison_byte, hole.size());
    }
}

void Space::file_for_reuse(size_t index) {
    size_t count = 0, usable = 0, largest = 0;
    Holes holes(old_, index, start_of(index));
    for (Range hole = holes.next(smallest_hole); !hole.empty(); hole = holes.next(smallest_hole)) {
        ++count;
        usable += hole.size();
        largest = std::max(largest, hole.size());
    }
    if (usable < smallest_useful_space) return;
    Bins& bins = has(index, BlockFlags::in_reserve) ? reserved_ : usable < count * comfortable_hole ? cramped_ : roomy_;
    blocks_[index].next_in_bin = std::exchange(bins[std::bit_width(largest) - 1], static_cast<uint32_t>(index));
    set(index, BlockFlags::in_bin, true);
}

Range Space::take_unwritten(size_t bytes) {
    const size_t wanted = used_blocks_ + reserve_blocks_ + (bytes >> block_shift);
    if (wanted <= written_blocks_ || !allows((wanted << block_shift) + bytes)) return {};
    if (const size_t before = block_count_; wanted > before) {
        if (!grow(align_up(wanted, blocks_released_at_once))) return {};
        for (size_t index = before; index < block_count_; ++index) free_.add(index);
    }
    size_t first = free_.next(0, true);
    while (first < block_count_ && has(first, BlockFlags::written)) first = free_.next(first + 1, true);
    const size_t stop = std::min(block_count_, align_up(first + wanted - written_blocks_, blocks_released_at_once));
    size_t end = first;
    while (end < stop && !note_written(end)) ++end;
    return {start_of(first), start_of(end)};
}

size_t Space::skip_free(size_t bytes) const {
    size_t index = 0;
    for (size_t left = bytes >> block_shift; left != 0 && index < block_count_;) {
        size_t first = free_.next(index, true);
        index = std::min(free_.next(first, false), first + left);
        left -= index - first;
    }
    return index;
}

size_t Space::release_some(size_t index) {
    constexpr size_t blocks_per_page = (size_t{64} << 10) >> block_shift;  // the largest page of any supported system
    const size_t start = free_.next(index, true);
    size_t stop = start;
    while (stop < std::min(block_count_, align_up(start + 1, blocks_released_at_once)) &&
           !has(stop, BlockFlags::used)) {
        ++stop;
    }
    const size_t first = align_up(start, blocks_per_page), end = stop / blocks_per_page * blocks_per_page;
    size_t written = 0;
    for (size_t i = first; i < end; ++i) {
        written += has(i, BlockFlags::written) ? 1 : 0;
        set(i, BlockFlags::written, false);
    }
    if (written != 0) {
        set_written_blocks(written_blocks_ - written);
        const size_t size = (end - first) << block_shift;
        ReservedMemory::discard(start_of(first), size);
        for (const MarkBits* marks : {&old_, &traced_}) {
            ReservedMemory::discard(marks->word_of(start_of(first)), size / 64);
        }
    }
    return stop;
}

void Space::release_all() {
    for (size_t index = 0; index < block_count_;) index = release_some(index);
}

size_t Space::next_dirty_block(size_t index) const {
    size_t summary_size = (size_t{cards_.card_mask} + 1) / cards_per_block;
    while (index < block_count_) {
        size_t position = cards_.index_of(start_of(index)) >> CardTable::summary_shift;
        size_t count = std::min(block_count_ - index, summary_size - position);  // the table wraps around
        const uint8_t* from = cards_.summary + position;
        if (const void* found = std::memchr(from, CardTable::dirty, count)) {
            return index + (static_cast<const uint8_t*>(found) - from);
        }
        index += count;
    }
    return index;
}

char* Space::next_dirty_card(Range range) const {
    if (range.empty() || cards_.cards[cards_.index_of(range.start)] == CardTable::dirty) return range.start;
    char* from = range.start - offset_of(range.start) % card_size;
    for (size_t index = index_of(from); from < range.end; from = start_of(++index)) {
        if (cards_.summary[cards_.index_of(from) >> CardTable::summary_shift] != CardTable::dirty) continue;
        const Range run = next_dirty_cards({from, start_of(index + 1)});
        if (!run.empty()) return std::min(run.start, range.end);
    }
    return range.end;
}

/// The first run of dirty cards in a part of one block.
Range Space::next_dirty_cards(Range range) const {
    const uint8_t* cards = cards_.cards + cards_.index_of(range.start);
    const uint8_t* end = cards + range.size() / card_size;
    const auto* first = static_cast<const uint8_t*>(std::memchr(cards, CardTable::dirty, end - cards));
    if (first == nullptr) return {};
    const uint8_t* last = first + 1;
    while (last != end && *last == CardTable::dirty) ++last;
    return {range.start + (first - cards) * card_size, range.start + (last - cards) * card_size};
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
