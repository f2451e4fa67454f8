#pragma once

#include <algorithm>

#include "opt/context.hpp"

namespace kiln::opt {

using Wide = __int128_t;

/// The signed values that an integer may have, both ends included.
struct Interval {
    int64_t low;
    int64_t high;

    static constexpr Interval all(Type type) { return {min_of(type), max_of(type)}; }
    static constexpr bool fits(Wide low, Wide high, Type type) { return low >= min_of(type) && high <= max_of(type); }
    /// The interval from `low` to `high`, or the whole type if they overflow it.
    static constexpr Interval wrapped(Wide low, Wide high, Type type) {
        return fits(low, high, type) ? Interval{static_cast<int64_t>(low), static_cast<int64_t>(high)} : all(type);
    }

    bool is_single() const { return low == high; }
    bool is_within(int64_t least, int64_t most) const { return low >= least && high <= most; }
    Interval united(Interval other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
    /// The intersection. If that is empty the code is unreachable, so any interval will do.
    Interval narrowed(Interval other) const {
        Interval both{std::max(low, other.low), std::min(high, other.high)};
        return both.low <= both.high ? both : *this;
    }
};

/// The values of an integer instruction whose first two operands are in `a` and `b`.
Interval result_interval(const Inst& inst, Interval a, Interval b);

/// Whether checked arithmetic on these operands always succeeds.
bool cannot_overflow(const Inst& inst, Interval a, Interval b);

}  // namespace kiln::opt
