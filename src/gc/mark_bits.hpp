#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "gc/object.hpp"

namespace kiln::gc {

inline constexpr unsigned block_shift = 15;
inline constexpr size_t block_size = size_t{1} << block_shift;

/// One bit for each word of the heap, set for the first and the last word of every marked object. Small objects never
/// cross a block, so its set bits alternate between starts and ends, which locates its old objects and its holes
/// without reading any object. Marks are sticky: they last until a full collection, so a marked object is old.
class MarkBits {
public:
    static constexpr size_t bytes_per_word = 64 * 8;  ///< Heap bytes that one word of the bitmap covers.
    static constexpr size_t words_per_block = block_size / bytes_per_word;

    MarkBits() = default;
    MarkBits(char* heap, uint64_t* words) : heap_(heap), words_(words) {}

    uint64_t* word_of(const void* address) const { return words_ + offset_of(address) / bytes_per_word; }
    bool test(const void* address) const { return (*word_of(address) >> bit_of(address) & 1) != 0; }

    void mark(const char* object, size_t size) const {
        set(object);
        set(object + size - 8);
    }

    /// The marked object that covers `address`, which is in a block of small objects; otherwise null.
    char* object_at(const void* address) const {
        const uint64_t* word = word_of(address);
        uint64_t before = *word & ((uint64_t{1} << bit_of(address)) - 1);
        uint64_t parity = before;
        for (const uint64_t* earlier = word - (word - words_) % words_per_block; earlier != word; ++earlier) {
            parity ^= *earlier;
        }
        if (__builtin_parityll(parity) == 0) return test(address) ? heap_ + (offset_of(address) & ~size_t{7}) : nullptr;
        while (before == 0) before = *--word;
        return address_of(word, 63 - std::countl_zero(before));
    }

    /// The first marked object that starts in `range`, or null. The range must not begin inside a marked object.
    char* first_object_in(Range range) const {
        if (range.start >= range.end) return nullptr;
        const uint64_t* word = word_of(range.start);
        const uint64_t* last = word_of(range.end - 1);
        uint64_t bits = *word & (~uint64_t{0} << bit_of(range.start));
        while (bits == 0) {
            if (word == last) return nullptr;
            bits = *++word;
        }
        char* object = address_of(word, std::countr_zero(bits));
        return object < range.end ? object : nullptr;
    }

private:
    size_t offset_of(const void* address) const { return static_cast<const char*>(address) - heap_; }
    static unsigned bit_of(const void* address) { return reinterpret_cast<uintptr_t>(address) / 8 % 64; }
    char* address_of(const uint64_t* word, int bit) const { return heap_ + ((word - words_) * 64 + bit) * 8; }
    void set(const void* address) const { *word_of(address) |= uint64_t{1} << bit_of(address); }

    char* heap_ = nullptr;
    uint64_t* words_ = nullptr;
};

/// The gaps between the marked objects of one block, lowest first.
class Holes {
public:
    Holes() = default;
    Holes(const MarkBits& marks, char* block) : words_(marks.word_of(block)), block_(block), index_(0) {}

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
            if (index_ == MarkBits::words_per_block) return block_ == nullptr ? nullptr : block_ + block_size;
            load(words_[index_++]);
        }
        size_t bit = (index_ - 1) * 64 + std::countr_zero(edges_);
        edges_ &= edges_ - 1;
        return block_ + bit * 8;
    }

    void load(uint64_t bits) {
        uint64_t inside = bits;  // a running parity: set from each start up to its end
        for (unsigned shift : {1, 2, 4, 8, 16, 32}) inside ^= inside << shift;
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
