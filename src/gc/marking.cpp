#include "gc/marking.hpp"

#include <atomic>

namespace kiln::gc {
namespace {

/// Waking the helpers is not worth it for less.
constexpr size_t bytes_before_helpers = size_t{128} << 10;

constexpr unsigned spins_before_yielding = 200;

}  // namespace

/// Markers that run at once. One that runs out of work says so, and another then leaves some in a pool.
class Marking::Team {
public:
    Team(Marking& marking, size_t bytes_done) : marking_(marking), pool_(marking.shared_), bytes_done_(bytes_done) {}

    void run() {
        auto help = [this] {
            Marker marker(marking_.shared_);
            work(marker, false);
            std::lock_guard lock(mutex_);
            marker.hand_over_to(pool_);
        };
        marking_.helpers_.run([this] { work(marking_.marker_, true); }, help);
        pool_.hand_over_to(marking_.marker_);
    }

private:
    void work(Marker& marker, bool is_busy) {
        for (; is_busy || wait_for_work(marker); is_busy = false) {
            while (marker.has_work()) {
                const size_t before = marker.traced_bytes();
                marker.work(true);
                if (marking_.slice_.is_over(bytes_done_ += marker.traced_bytes() - before)) is_over_ = true;
                if (is_over_) return;
                if (waiting_ != 0 && !pool_has_work_ && marker.has_work_to_share()) share(marker);
            }
            std::lock_guard lock(mutex_);
            if (--busy_ == 0 && !pool_.has_work()) is_over_ = true;
        }
    }

    void share(Marker& marker) {
        std::lock_guard lock(mutex_);
        marker.share_with(pool_);
        pool_has_work_ = true;
    }

    bool wait_for_work(Marker& marker) {
        ++waiting_;
        for (unsigned spins = 0; !is_over_; ++spins) {
            if (!pool_has_work_) {
                spins < spins_before_yielding ? pause_processor() : yield_processor();
                continue;
            }
            std::lock_guard lock(mutex_);
            if (!pool_has_work_.exchange(false)) continue;
            pool_.hand_over_to(marker);
            ++busy_;
            --waiting_;
            return true;
        }
        return false;
    }

    Marking& marking_;
    std::mutex mutex_;  ///< Guards the next two.
    Marker pool_;
    unsigned busy_ = 1;
    std::atomic<size_t> bytes_done_;
    std::atomic<unsigned> waiting_ = 0;
    std::atomic<bool> pool_has_work_ = false;
    std::atomic<bool> is_over_ = false;
};

void Marking::begin(const Slice& slice) {
    slice_ = slice;
    work_before_slice_ = work_bytes();
}

bool Marking::note_roots(size_t bytes) {
    root_bytes_ += bytes;
    return !slice_.is_over(bytes_in_slice());
}

void Marking::visit(void** slot) {
    if (shared_.space.contains(*slot)) shade(*slot);
}

void* Marking::survivor(void* reference) const {
    return shared_.space.contains(reference) && !shared_.space.traced().test(reference) ? nullptr : reference;
}

bool Marking::drain() {
    for (const size_t at_start = traced_bytes(); marker_.has_work();) {
        const size_t done = bytes_in_slice();
        if (slice_.is_over(done)) return false;
        if (slice_.uses_helpers && traced_bytes() - at_start > bytes_before_helpers && helpers_.count() != 0) {
            Team(*this, done).run();
        } else {
            marker_.work(false);
        }
    }
    return !failed();
}

}  // namespace kiln::gc
