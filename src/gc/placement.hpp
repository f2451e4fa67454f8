#pragma once

#include <cstddef>
#include <cstdint>

namespace kiln::gc {

/// Smaller gaps between old objects are not worth a trip through the allocator's slow path.
inline constexpr size_t smallest_hole = 64;

/// A larger object is medium. If it does not fit the current hole it goes to a second cursor (Immix's overflow
/// allocation), so that the hole stays in use.
inline constexpr size_t largest_small_object = 256;

/// A larger object is large: it gets blocks of its own, and never moves.
inline constexpr size_t largest_medium_object = size_t{512} << 10;

/// A run of free blocks that objects are packed into end to end, across the blocks' edges.
struct Span {
    size_t blocks;
    size_t slack;  ///< Bytes that may be skipped at its start.
};

/// The shortest span that objects of this size fill well, or else the best within `most_blocks`.
Span span_for(size_t size, size_t most_blocks);

/// What the nth span skips of its slack. Arrays of one size then start in different cache sets.
size_t colour_offset(size_t slack, uint32_t n);

}  // namespace kiln::gc
