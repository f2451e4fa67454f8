#pragma once

#include <algorithm>

#include "os/thread.hpp"

namespace kiln::vm {

/// Measures how long a thread has gone on since it was asked to stop. It is read at polls.
///
/// A long gap between two readings is a collection, a page fault or another thread's turn on the processor, none of
/// which should cost the script its chance to tidy up; or it is slow native code, in a loop that has to be cut. So a
/// gap counts only up to a limit, which doubles whenever it is passed.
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

    /// The moment at which a thread that now goes to sleep will have spent `total`. The sleep counts in full.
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
