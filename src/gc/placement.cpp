#include "gc/placement.hpp"

#include <algorithm>

#include "gc/mark_bits.hpp"

namespace kiln::gc {
namespace {

constexpr size_t longest_span = 40;
constexpr size_t bytes_per_wasted_byte = 24;
constexpr size_t cache_line = 64;

/// The objects of a span, times the offsets that it may start at, should reach this many cache sets.
constexpr size_t wanted_sets = 128;

constexpr size_t least_large_slack = 16 * cache_line;

}  // namespace

Span span_for(size_t size, size_t most_blocks) {
    if (size <= largest_small_object) return {1, 0};
    const size_t fewest = align_up(size, block_size) >> block_shift;
    Span best{fewest, (fewest << block_shift) % size};
    if (size > largest_medium_object) {
        return best.slack >= least_large_slack ? best : Span{fewest + 1, best.slack + block_size};
    }
    size_t least_waste = SIZE_MAX;
    for (size_t blocks = fewest; blocks <= std::min(most_blocks, longest_span); ++blocks) {
        const size_t bytes = blocks << block_shift, count = bytes / size;
        size_t slack = bytes % size;
        if (count * (slack / cache_line + 1) < wanted_sets) slack += size;
        if (slack == bytes) continue;
        if (slack * bytes_per_wasted_byte <= bytes) return {blocks, slack};
        if (slack / blocks >= least_waste) continue;
        least_waste = slack / blocks;
        best = {blocks, slack};
    }
    return best;
}

size_t colour_offset(size_t slack, uint32_t n) {
    constexpr uint32_t golden_ratio = 0x9E3779B9;  // its multiples spread evenly, however many there are
    return (uint64_t{n * golden_ratio} * (slack / cache_line + 1) >> 32) * cache_line;
}

}  // namespace kiln::gc
