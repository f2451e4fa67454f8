#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace kiln::gc {

/// The set of free blocks, in which the lowest run of any length can be found.
class FreeBlocks {
public:
    /// The start of the lowest run of `count`. It may reach past the blocks that exist so far.
    size_t find_run(size_t count);

    /// Adds blocks, which are not free, until there are this many. False if the process is out of memory.
    bool grow(size_t count);

    void add(size_t index);
    void remove(size_t index) { bits_[index / 64] &= ~(uint64_t{1} << index % 64); }

    /// The first block from `index` on that is free, or that is not; the number of blocks if there is none.
    size_t next(size_t index, bool free) const;

private:
    std::vector<uint64_t> bits_;
    size_t count_ = 0;
    /// Entry n: no run of n + 1 starts below this index.
    std::array<uint32_t, 40> hints_{};
    bool hints_are_stale_ = false;
};

}  // namespace kiln::gc
