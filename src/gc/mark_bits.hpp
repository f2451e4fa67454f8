#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "gc/object.hpp"

namespace kiln::gc {

inline constexpr unsigned block_shift = 15;
inline constexpr size_t block_size = size_t{1} << block_shift;

struct BlockNotes;

/// What is kept for each block, besides its flags. It starts as zeros.
struct Block {
    /// For each of the two `MarkBits`. The low 16 bits count the block's marked bytes. The rest is the distance back
    /// to a marked object that reaches into it from an earlier block, if there is one.
    std::array<uint64_t, 2> tallies;
    BlockNotes* notes;
    uint32_t next_in_bin;
    uint32_t next_young;
};

/// One bit for each word of the heap, set for the first and the last word of every marked object. Set bits alternate
/// between starts and ends, which locates a block's marked objects and its holes without reading any object.
class MarkBits {
public:
    static constexpr size_t bytes_per_word = 64 * 8;  ///< Heap bytes that one word of the bitmap covers.
    static constexpr size_t words_per_block = block_size / bytes_per_word;

    MarkBits() = default;
    MarkBits(char* heap, uint64_t* words, Block* blocks, size_t which)
        : heap_(heap), words_(words), blocks_(blocks), which_(which) {}

    uint64_t* word_of(const void* address) const { return words_ + offset_of(address) / bytes_per_word; }
    bool test(const void* address) const { return (*word_of(address) & mask_of(address)) != 0; }

    [[gnu::always_inline]] void mark(const char* object, size_t size) const {
        const char* last = object + size - 8;
        if ((offset_of(object) ^ offset_of(last)) < bytes_per_word) [[likely]] {
            *word_of(object) |= mask_of(object) | mask_of(last);
            tally(offset_of(object) >> block_shift) += size;
            return;
        }
        *word_of(object) |= mask_of(object);
        *word_of(last) |= mask_of(last);
        for_each_share(object, size, [](uint64_t& tally, uint64_t share) { tally += share; });
    }

    void unmark(const char* object, size_t size) const {
        *word_of(object) &= ~mask_of(object);
        *word_of(object + size - 8) &= ~mask_of(object + size - 8);
        for_each_share(object, size, [](uint64_t& tally, uint64_t share) { tally -= share; });
    }

    /// These two are for when several threads mark. `mark_shared` is false if another has marked the object.
    bool test_shared(const void* address) const {
        return (std::atomic_ref(*word_of(address)).load(std::memory_order_relaxed) & mask_of(address)) != 0;
    }
    [[gnu::always_inline]] bool mark_shared(const char* object, size_t size) const {
        const char* last = object + size - 8;
        const bool one_word = word_of(last) == word_of(object);
        const uint64_t bits = mask_of(object) | (one_word ? mask_of(last) : 0);
        if ((std::atomic_ref(*word_of(object)).fetch_or(bits, std::memory_order_relaxed) & bits) != 0) return false;
        if (!one_word) std::atomic_ref(*word_of(last)).fetch_or(mask_of(last), std::memory_order_relaxed);
        for_each_share(object, size, [](uint64_t& tally, uint64_t share) {
            std::atomic_ref(tally).fetch_add(share, std::memory_order_relaxed);
        });
        return true;
    }

    void clear_block(size_t index) const {
        if (tally(index) == 0) return;
        tally(index) = 0;
        // The bits inside a large object were never written, and take no memory while that stays so.
        uint64_t* words = words_ + index * words_per_block;
        if (std::any_of(words, words + words_per_block, [](uint64_t word) { return word != 0; })) {
            std::fill_n(words, words_per_block, 0);
        }
    }

    size_t marked_bytes(size_t index) const { return tally(index) & 0xFFFF; }

    /// The marked object that starts in an earlier block and reaches into this one, or null.
    char* entering(size_t index) const {
        const uint64_t distance = tally(index) >> 16;
        return distance == 0 ? nullptr : heap_ + (index << block_shift) - distance;
    }

    /// The marked object that covers `address`, or null.
    char* object_at(const void* address) const {
        const size_t index = offset_of(address) >> block_shift;
        if (tally(index) == 0) return nullptr;
        char* first = entering(index);
        if (first != nullptr && address < first + size_of(first)) return first;
        const uint64_t* word = word_of(address);
        uint64_t before = *word & (mask_of(address) - 1);
        uint64_t parity = before ^ (first != nullptr ? 1 : 0);
        for (const uint64_t* earlier = words_ + index * words_per_block; earlier != word; ++earlier) parity ^= *earlier;
        if (__builtin_parityll(parity) == 0) return test(address) ? heap_ + (offset_of(address) & ~size_t{7}) : nullptr;
        while (before == 0) before = *--word;
        return address_of(word, 63 - std::countl_zero(before));
    }

    /// The first marked object that starts in `range`, or null. The range must not begin inside a marked object.
    char* first_object_in(Range range) const {
        if (range.start >= range.end) return nullptr;
        const uint64_t* word = word_of(range.start);
        const uint64_t* last = word_of(range.end - 1);
        uint64_t bits = *word & (0 - mask_of(range.start));
        while (bits == 0) {
            if (word == last) return nullptr;
            bits = *++word;
        }
        char* object = address_of(word, std::countr_zero(bits));
        return object < range.end ? object : nullptr;
    }

    /// Calls `visit(object, size)` for each marked object that starts in a block. It may unmark that object.
    template <class Visit>
    void for_each_object(size_t index, Visit visit) const {
        if (tally(index) == 0) return;
        Range rest{heap_ + (index << block_shift), heap_ + ((index + 1) << block_shift)};
        if (char* first = entering(index)) rest.start = first + size_of(first);
        while (char* object = first_object_in(rest)) {
            rest.start = object + size_of(object);
            visit(object, static_cast<size_t>(rest.start - object));
        }
    }

private:
    size_t offset_of(const void* address) const { return static_cast<const char*>(address) - heap_; }
    static uint64_t mask_of(const void* address) {
        return uint64_t{1} << reinterpret_cast<uintptr_t>(address) / 8 % 64;
    }
    char* address_of(const uint64_t* word, int bit) const { return heap_ + ((word - words_) * 64 + bit) * 8; }
    uint64_t& tally(size_t index) const { return blocks_[index].tallies[which_]; }

    /// Calls `apply(tally, share)` with what the object adds to the tally of each block that it lies in.
    template <class Apply>
    void for_each_share(const char* object, size_t size, Apply apply) const {
        size_t index = offset_of(object) >> block_shift;
        size_t done = block_size - offset_of(object) % block_size;
        if (size <= done) [[likely]]
            return apply(tally(index), size);
        apply(tally(index), done);
        for (; done < size; done += block_size) apply(tally(++index), std::min(size - done, block_size) + (done << 16));
    }

    char* heap_ = nullptr;
    uint64_t* words_ = nullptr;
    Block* blocks_ = nullptr;
    size_t which_ = 0;
};

/// The gaps between the marked objects of one block, lowest first. Objects may be marked in those already returned.
class Holes {
public:
    Holes() = default;
    Holes(const MarkBits& marks, size_t index, char* block)
        : words_(marks.word_of(block)),
          block_(block),
          index_(0),
          carry_(marks.entering(index) != nullptr ? ~uint64_t{0} : 0) {}

    /// Whether `next` is known to find no more.
    bool is_exhausted() const { return index_ == MarkBits::words_per_block && edges_ == 0; }

    /// The next hole of at least `size` bytes; empty if there is none.
    Range next(size_t size) {
        for (;;) {
            Range hole{next_edge(), next_edge()};
            if (hole.empty() || hole.size() >= size) return hole;
        }
    }

private:
    /// Where marked memory next turns to unmarked or back; the end of the block if it never does.
    char* next_edge() {
        while (edges_ == 0) {
            if ((carry_ & 1) == previous_occupied_) skip_empty_words();
            if (index_ == MarkBits::words_per_block) return block_ == nullptr ? nullptr : block_ + block_size;
            load(words_[index_++]);
        }
        size_t bit = (index_ - 1) * 64 + std::countr_zero(edges_);
        edges_ &= edges_ - 1;
        return block_ + bit * 8;
    }

    /// They lie inside an object or a hole.
    void skip_empty_words() {
        size_t index = index_;
        while (index != MarkBits::words_per_block && words_[index] == 0) ++index;
        index_ = index;
    }

    void load(uint64_t bits) {
        uint64_t inside = bits;  // a running parity: set from each start up to its end
#pragma GCC unroll 6
        for (unsigned shift = 1; shift < 64; shift *= 2) inside ^= inside << shift;
        inside ^= carry_;
        carry_ = 0 - (inside >> 63);
        uint64_t occupied = inside | bits;
        edges_ = occupied ^ (occupied << 1 | previous_occupied_);
        previous_occupied_ = occupied >> 63;
    }

    const uint64_t* words_ = nullptr;
    char* block_ = nullptr;
    size_t index_ = MarkBits::words_per_block;
    uint64_t edges_ = 0;
    uint64_t carry_ = 0;
    uint64_t previous_occupied_ = 1;
};

}  // namespace kiln::gc
