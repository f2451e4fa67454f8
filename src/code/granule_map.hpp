#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "support/bits.hpp"

namespace kiln::code {

/// A bitmap of the granules in use in one chunk. Neighbouring free runs need no explicit merging.
class GranuleMap {
public:
    /// `count` is a multiple of 64.
    explicit GranuleMap(size_t count) : words_(count / 64), refused_(count + 1) {}

    /// Marks a free run as used and returns its start. The search resumes at the last change (next fit), so it is
    /// usually a bump.
    std::optional<size_t> take(size_t length, size_t alignment) {
        if (length >= refused_) return std::nullopt;
        std::optional<size_t> start = find_run(cursor_, length, alignment);
        if (!start) start = find_run(0, length, alignment);
        if (!start) {
            refused_ = length;
            return std::nullopt;
        }
        flip(*start, length);
        cursor_ = *start + length;
        return start;
    }

    void give_back(size_t start, size_t length) {
        flip(start, length);
        cursor_ = std::min(cursor_, start);
        refused_ = count() + 1;
    }

private:
    size_t count() const { return words_.size() * 64; }

    /// The first granule of [from, end) that is `used`; `end` or more if there is none.
    size_t find(size_t from, size_t end, bool used) const {
        for (; from < end; from = (from | 63) + 1) {
            uint64_t bits = (used ? words_[from / 64] : ~words_[from / 64]) >> (from % 64);
            if (bits != 0) return from + std::countr_zero(bits);
        }
        return from;
    }

    std::optional<size_t> find_run(size_t from, size_t length, size_t alignment) const {
        for (;;) {
            size_t start = align_up(find(from, count(), false), alignment);
            if (start + length > count()) return std::nullopt;
            from = find(start, start + length, true);
            if (from >= start + length) return start;
        }
    }

    void flip(size_t start, size_t length) {
        while (length != 0) {
            size_t step = std::min(length, 64 - start % 64);
            words_[start / 64] ^= (~uint64_t{0} >> (64 - step)) << (start % 64);
            start += step;
            length -= step;
        }
    }

    std::vector<uint64_t> words_;
    size_t cursor_ = 0;
    size_t refused_;  // the shortest request that has failed since the last `give_back`
};

}  // namespace kiln::code
