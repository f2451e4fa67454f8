#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

#include "gc/object.hpp"
#include "os/thread.hpp"

namespace kiln::gc {

/// Threads that lend spare processors to the heap. They are started at the first job, and sleep between jobs.
class HelperThreads {
public:
    HelperThreads() = default;
    HelperThreads(const HelperThreads&) = delete;
    HelperThreads& operator=(const HelperThreads&) = delete;
    ~HelperThreads();

    /// Starts them if need be. There are none with one processor, or in a copy of the process that started them.
    size_t count();

    /// Calls `own`, and meanwhile `help` on each helper that wakes in time. Waits only for those. Neither may throw.
    void run(const std::function<void()>& own, const std::function<void()>& help);

    /// Has a helper take the page faults of a range, without changing what it holds. There must be a helper.
    void touch_later(Range range);
    void cancel_touching();

private:
    void serve();
    bool touch_some();
    bool is_inherited() const;

    std::vector<OsThread> threads_;
    bool started_ = false;
    uint32_t process_ = 0;
    std::atomic<uint32_t> job_number_ = 0;
    std::atomic<const std::function<void()>*> job_ = nullptr;
    std::atomic<uint32_t> working_ = 0;
    std::atomic<bool> ending_ = false;
    std::mutex mutex_;
    std::vector<Range> untouched_;
};

}  // namespace kiln::gc
