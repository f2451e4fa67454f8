#include "gc/free_blocks.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "gc/try_allocating.hpp"

namespace kiln::gc {

size_t FreeBlocks::find_run(size_t count) {
    if (std::exchange(hints_are_stale_, false)) hints_.fill(0);
    uint32_t& hint = hints_[std::min(count, hints_.size()) - 1];
    size_t first = next(hint, true);
    while (count > 1) {
        size_t end = next(first, false);
        if (end - first >= count || end == count_) break;
        first = next(end, true);
    }
    if (count <= hints_.size()) hint = static_cast<uint32_t>(first);
    return first;
}

bool FreeBlocks::grow(size_t count) {
    if (!try_allocating([&] { bits_.resize((count + 63) / 64); })) return false;
    count_ = count;
    return true;
}

void FreeBlocks::add(size_t index) {
    bits_[index / 64] |= uint64_t{1} << index % 64;
    hints_are_stale_ = true;
}

size_t FreeBlocks::next(size_t index, bool free) const {
    while (index < count_) {
        uint64_t bits = (free ? bits_[index / 64] : ~bits_[index / 64]) >> index % 64;
        if (bits != 0) return std::min(index + std::countr_zero(bits), count_);
        index = (index | 63) + 1;
    }
    return count_;
}

}  // namespace kiln::gc
