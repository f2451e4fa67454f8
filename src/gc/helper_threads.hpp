#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <vector>

#include "os/thread.hpp"

namespace kiln::gc {

/// Threads that lend spare processors to a pause. They are started at the first job, and sleep between jobs.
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

private:
    void serve();
    bool is_inherited() const;

    std::vector<OsThread> threads_;
    bool started_ = false;
    uint32_t process_ = 0;
    std::atomic<uint32_t> job_number_ = 0;
    std::atomic<const std::function<void()>*> job_ = nullptr;
    std::atomic<uint32_t> working_ = 0;
    std::atomic<bool> ending_ = false;
};

}  // namespace kiln::gc
