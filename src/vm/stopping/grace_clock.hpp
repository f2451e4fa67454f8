#pragma once

#include <algorithm>

#include "os/thread.hpp"

namespace kiln::vm {

/// Measures how long a thread has run since it was asked to stop. It is read at polls.
///
/// A long gap between two readings may be a collection, a page fault or preemption, which should not use up the
/// script's time to clean up. Or it may be slow native code in a loop that must be aborted. So a gap counts only up to
/// a limit, which doubles each time it is exceeded.
class GraceClock {
public:
    GraceClock() = default;
    explicit GraceClock(Deadline now) : last_(now) {}

    /// In nanoseconds.
    uint64_t read(Deadline now) {
        const uint64_t gap = now - last_;
        last_ = now;
        spent_ += std::min(gap, longest_gap_);
        if (gap > longest_gap_) longest_gap_ *= 2;
        return spent_;
    }

    /// What the last reading gave.
    uint64_t spent() const { return spent_; }

    /// The time since the last reading does not count.
    void skip_to(Deadline now) { last_ = now; }

    /// The time at which the clock will read `total` if the thread sleeps from now on. The sleep counts in full.
    Deadline sleep_until_spent(uint64_t total) {
        const uint64_t left = total - std::min(total, spent_);
        longest_gap_ = std::max(longest_gap_, left);
        return last_ + left;
    }

private:
    Deadline last_ = 0;
    uint64_t spent_ = 0;
    uint64_t longest_gap_ = nanoseconds_per_millisecond / 2;
};

}  // namespace kiln::vm
