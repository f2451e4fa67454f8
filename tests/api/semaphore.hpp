#pragma once

#include <condition_variable>
#include <mutex>

namespace kiln {

/// GCC 12's `std::counting_semaphore` can sleep through a release.
class Semaphore {
public:
    void release() {
        const std::lock_guard lock(mutex_);
        ++count_;
        released_.notify_one();
    }

    void acquire() {
        std::unique_lock lock(mutex_);
        released_.wait(lock, [this] { return count_ > 0; });
        --count_;
    }

private:
    std::mutex mutex_;
    std::condition_variable released_;
    int count_ = 0;
};

}  // namespace kiln
