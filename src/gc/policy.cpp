#include "gc/policy.hpp"

#include <algorithm>
#include <utility>

#include "gc/mark_bits.hpp"

namespace kiln::gc {
namespace {

constexpr size_t mebibyte = size_t{1} << 20;

/// The nursery stays small enough for the processor's caches while little survives. Otherwise it grows, to keep the
/// bytes that a young collection visits near 1 / `allocation_per_work` of those allocated. The cap bounds pauses and
/// memory.
constexpr size_t smallest_nursery = mebibyte;
constexpr size_t largest_nursery = 16 * mebibyte;
constexpr size_t allocation_per_work = 64;

/// Whatever survives, the nursery shrinks while the program runs this many times longer than it pauses.
constexpr uint64_t negligible_pause_ratio = 50;

constexpr size_t smallest_old_allowance = 4 * mebibyte;

/// Even if nothing is promoted, a full collection runs once this many times the old allowance has been allocated.
constexpr size_t allocation_per_idle_full = 128;

constexpr size_t smallest_pressure_allowance = 16 * mebibyte;

}  // namespace

Policy::Policy(size_t limit)
    : limit_(limit == 0 ? SIZE_MAX : limit),
      nursery_bytes_(std::min(smallest_nursery, limit_ / 2)),
      old_allowance_(smallest_old_allowance) {}

void Policy::note_allocation(size_t bytes) {
    young_bytes_ += bytes;
    allocated_since_full_ += bytes;
    largest_allocation_since_full_ = std::max(largest_allocation_since_full_, bytes);
}

bool Policy::full_collection_due() const {
    // Blocks count as well as bytes, because a few scattered survivors can hold many.
    return old_bytes_ > old_bytes_after_full_ + old_allowance_ ||
           used_bytes_ > used_bytes_after_full_ + old_allowance_ + largest_nursery ||
           allocated_since_full_ / allocation_per_idle_full > old_allowance_;
}

bool Policy::add_pressure(size_t bytes) {
    pressure_ += std::min(bytes, SIZE_MAX / 4 - pressure_);
    size_t allowance = std::max({smallest_pressure_allowance, old_allowance_, pressure_after_full_});
    return pressure_ > pressure_after_full_ + allowance;
}

void Policy::remove_pressure(size_t bytes) {
    pressure_ -= std::min(bytes, pressure_);
    pressure_after_full_ = std::min(pressure_after_full_, pressure_);
}

void Policy::note_collection(const CollectionResult& result) {
    limit_ = result.limit;
    used_bytes_ = result.used_bytes;
    if (result.full) {
        plan_next_full(result);
    } else {
        old_bytes_ += result.marked_bytes;
        adapt_nursery(result);
    }
    // Near the limit, young collections must still come before the heap is full.
    nursery_bytes_ = std::min(nursery_bytes_, std::max((limit_ - std::min(limit_, old_bytes_)) / 2, 2 * block_size));
    young_bytes_ = postponed_bytes_ = 0;
    last_ended_at_ = result.ended_at;
}

size_t Policy::reserve_bytes() const {
    return std::min(nursery_bytes_ + old_allowance_ + largest_recent_allocation_, limit_ - used_bytes_);
}

void Policy::adapt_nursery(const CollectionResult& result) {
    size_t wanted = (result.marked_bytes + result.root_bytes / 2) * allocation_per_work;
    if (result.started_at > last_ended_at_ + (result.ended_at - result.started_at) * negligible_pause_ratio) wanted = 0;
    wanted = std::clamp(wanted, nursery_bytes_ - nursery_bytes_ / 8, nursery_bytes_ * 2);
    nursery_bytes_ = std::clamp(wanted, smallest_nursery, largest_nursery);
}

/// The old generation may grow in proportion to the work of this full collection before the next, which amortises that
/// work. Arrays without references cost nothing to mark, so a heap of mostly such arrays stays much closer to its live
/// size.
void Policy::plan_next_full(const CollectionResult& result) {
    old_bytes_ = old_bytes_after_full_ = result.marked_bytes;
    used_bytes_after_full_ = result.used_bytes;
    size_t work = result.traced_bytes + result.root_bytes;
    old_allowance_ = std::max({smallest_old_allowance, work - work / 4, old_bytes_ / 8});
    allocated_since_full_ = 0;
    largest_recent_allocation_ = std::exchange(largest_allocation_since_full_, 0);
    pressure_after_full_ = pressure_;
}

}  // namespace kiln::gc
