// The LowLevelMonitor that the thread pool uses.

#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "corelib/natives.hpp"
#include "vm/threads/waiting.hpp"

namespace kiln::corelib {
namespace {

/// Replaces the system's mutex and condition variable, whose waits an abort could not end and which would leak.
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

/// CoreLib's struct is one pointer.
using Self = LowLevelMonitor**;

void initialize(Thread& thread, Self self) {
    auto& part = thread.runtime.part<LowLevelMonitors>();
    auto monitor = std::make_unique<LowLevelMonitor>();
    LowLevelMonitor* handle = monitor.get();
    std::lock_guard lock(part.mutex);
    part.all[handle] = std::move(monitor);
    *self = handle;
}

void dispose(Thread& thread, Self self) {
    auto& part = thread.runtime.part<LowLevelMonitors>();
    std::lock_guard lock(part.mutex);
    part.all.erase(std::exchange(*self, nullptr));
}

void acquire(Thread& thread, Self self) { (*self)->acquire(thread); }

template <bool signal>
void release(Thread& thread, Self self) {
    (*self)->release(thread, signal);
}

void wait(Thread& thread, Self self) { (*self)->wait(thread); }

}  // namespace

void add_low_level_monitor_natives(Natives& natives) {
    constexpr std::string_view monitor = "System.Threading.LowLevelMonitor";
    natives.add({
        native<initialize>(monitor, "Initialize"),
        native<dispose>(monitor, "DisposeCore"),
        native<acquire>(monitor, "AcquireCore"),
        native<release<false>>(monitor, "ReleaseCore"),
        native<release<true>>(monitor, "Signal_ReleaseCore"),
        native<wait>(monitor, "WaitCore"),
    });
}

}  // namespace kiln::corelib
