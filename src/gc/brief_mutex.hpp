#pragma once

#include <atomic>
#include <cstdint>

#include "os/thread.hpp"

namespace kiln::gc {

/// For data that is nearly always held for a few instructions. It takes one atomic operation where `std::mutex` takes
/// two, because unlocking wakes no one: a thread that waits spins, and then naps.
class BriefMutex {
public:
    void lock() {
        if (held_.exchange(1, std::memory_order_acquire) != 0) [[unlikely]]
            lock_slowly();
    }

    void unlock() { held_.store(0, std::memory_order_release); }

private:
    [[gnu::noinline]] void lock_slowly() {
        constexpr unsigned spin_rounds = 7;
        constexpr uint64_t nap_nanoseconds = 50'000;
        for (unsigned round = 0;; ++round) {
            if (round < spin_rounds) {
                for (unsigned i = 0; i < 2U << round; ++i) pause_processor();
            } else {
                wait_on_word(held_, 1, monotonic_now() + nap_nanoseconds);
            }
            if (held_.load(std::memory_order_relaxed) == 0 && held_.exchange(1, std::memory_order_acquire) == 0) return;
        }
    }

    std::atomic<uint32_t> held_ = 0;
};

}  // namespace kiln::gc
