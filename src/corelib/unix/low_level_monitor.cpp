// The LowLevelMonitor that the thread pool uses.

#include <memory>
#include <unordered_map>

#include "corelib/unix/shim.hpp"
#include "vm/threads/waiting.hpp"

namespace kiln::corelib {
namespace {

/// Replaces the shim's mutex and condition variable, whose waits an abort could not end and which would leak.
class LowLevelMonitor {
public:
    void acquire(Thread& thread) {
        std::unique_lock lock(mutex_);
        take(thread, lock);
    }

    void release(Thread& thread, bool signal) {
        std::lock_guard lock(mutex_);
        if (signal) waiting_.notify_one();
        give_up(thread);
    }

    void wait(Thread& thread) {
        std::unique_lock lock(mutex_);
        give_up(thread);
        waiting_.wait(thread, lock, no_deadline, vm::Wait::critical);
        take(thread, lock);
    }

private:
    void take(Thread& thread, std::unique_lock<std::mutex>& lock) {
        while (owner_ != 0) entering_.wait(thread, lock, no_deadline, vm::Wait::critical);
        owner_ = thread.serial;
    }

    void give_up(const Thread& thread) {
        if (owner_ != thread.serial) return;
        owner_ = 0;
        entering_.notify_one();
    }

    std::mutex mutex_;
    uint32_t owner_ = 0;
    vm::WaitQueue entering_;
    vm::WaitQueue waiting_;
};

struct LowLevelMonitors : vm::Part {
    explicit LowLevelMonitors(vm::Runtime&) {}

    std::mutex mutex;
    std::unordered_map<LowLevelMonitor*, std::unique_ptr<LowLevelMonitor>> all;
};

LowLevelMonitor* create_low_level(Thread& thread) {
    auto& part = thread.runtime.part<LowLevelMonitors>();
    auto monitor = std::make_unique<LowLevelMonitor>();
    LowLevelMonitor* handle = monitor.get();
    std::lock_guard lock(part.mutex);
    part.all[handle] = std::move(monitor);
    return handle;
}

void destroy_low_level(Thread& thread, LowLevelMonitor* monitor) {
    auto& part = thread.runtime.part<LowLevelMonitors>();
    std::lock_guard lock(part.mutex);
    part.all.erase(monitor);
}

void acquire_low_level(Thread& thread, LowLevelMonitor* monitor) { monitor->acquire(thread); }

template <bool signal>
void release_low_level(Thread& thread, LowLevelMonitor* monitor) {
    monitor->release(thread, signal);
}

void wait_low_level(Thread& thread, LowLevelMonitor* monitor) { monitor->wait(thread); }

}  // namespace

void add_shim_monitor_natives(Natives& natives) {
    natives.add({
        native<create_low_level>(shim_library, "SystemNative_LowLevelMonitor_Create"),
        native<destroy_low_level>(shim_library, "SystemNative_LowLevelMonitor_Destroy"),
        native<acquire_low_level>(shim_library, "SystemNative_LowLevelMonitor_Acquire"),
        native<release_low_level<false>>(shim_library, "SystemNative_LowLevelMonitor_Release"),
        native<release_low_level<true>>(shim_library, "SystemNative_LowLevelMonitor_Signal_Release"),
        native<wait_low_level>(shim_library, "SystemNative_LowLevelMonitor_Wait"),
    });
}

}  // namespace kiln::corelib
