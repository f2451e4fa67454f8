// System.Threading.Monitor, and the LowLevelMonitor that the thread pool uses.

#include <memory>
#include <unordered_map>

#include "corelib/unix/shim.hpp"
#include "vm/threads/monitors.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::corelib {
namespace {

vm::Monitors& monitors(Thread& thread) { return thread.runtime.monitors(); }

[[noreturn]] void raise_not_held(Thread& thread) {
    vm::raise(thread, "System.Threading.SynchronizationLockException",
              "Object synchronization method was called from an unsynchronized block of code.");
}

Object* held(Thread& thread, OnStack<> object) {
    if (!monitors(thread).is_held(thread, *object)) raise_not_held(thread);
    return *object;
}

void enter(Thread& thread, Object* object) {
    if (object == nullptr) vm::raise(thread, "System.ArgumentNullException");
    monitors(thread).enter(thread, object);
}

void enter_and_tell(Thread& thread, Object* object, bool* taken) {
    if (taken == nullptr) vm::raise(thread, "System.NullReferenceException");
    if (*taken)
        vm::call(thread, vm::corelib_method(thread.runtime, "System.Threading.Monitor", "ThrowLockTakenException"));
    enter(thread, object);
    *taken = true;
}

void exit(Thread& thread, Object* object) {
    if (object == nullptr) vm::raise(thread, "System.ArgumentNullException");
    // An abort may have ended a wait without the lock.
    if (!monitors(thread).exit(thread, object) && !thread.aborted) raise_not_held(thread);
}

void exit_if_taken(Thread& thread, Object* object, bool* taken) {
    if (std::exchange(*taken, false)) exit(thread, object);
}

/// The result is an `EnterHelperResult`. After `Contention`, CoreLib comes back to wait out the timeout.
int32_t try_enter_at_once(Thread& thread, Object* object, int32_t) { return monitors(thread).enter(thread, object, 0); }

Bool try_enter(Thread& thread, OnStack<> object, int32_t milliseconds) {
    return monitors(thread).enter(thread, *object, milliseconds);
}

bool is_entered(Thread& thread, Object* object) { return monitors(thread).is_held(thread, object); }

Bool wait(Thread& thread, OnStack<> object, int32_t milliseconds) {
    return monitors(thread).wait(thread, held(thread, object), milliseconds);
}

template <bool all>
void pulse(Thread& thread, OnStack<> object) {
    monitors(thread).pulse(held(thread, object), all);
}

int64_t contention_count(Thread& thread) { return static_cast<int64_t>(monitors(thread).contention_count()); }

/// Stands in for the shim's mutex and condition variable, which nothing could wake and nobody would free.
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

void add_monitor_natives(Natives& natives) {
    constexpr std::string_view monitor = "System.Threading.Monitor", shim = shim_library;
    natives.add({
        native<enter>(monitor, "Enter"),
        native<enter_and_tell>(monitor, "Enter"),
        native<exit>(monitor, "Exit"),
        native<exit_if_taken>(monitor, "ExitIfLockTaken"),
        native<try_enter_at_once>(monitor, "TryEnter_FastPath_WithTimeout"),
        native<is_entered>(monitor, "IsEnteredNative"),
        qcall<try_enter>("Monitor_TryEnter_Slowpath"),
        qcall<wait>("Monitor_Wait"),
        qcall<pulse<false>>("Monitor_Pulse"),
        qcall<pulse<true>>("Monitor_PulseAll"),
        qcall<contention_count>("Monitor_GetLockContentionCount"),
        native<create_low_level>(shim, "SystemNative_LowLevelMonitor_Create"),
        native<destroy_low_level>(shim, "SystemNative_LowLevelMonitor_Destroy"),
        native<acquire_low_level>(shim, "SystemNative_LowLevelMonitor_Acquire"),
        native<release_low_level<false>>(shim, "SystemNative_LowLevelMonitor_Release"),
        native<release_low_level<true>>(shim, "SystemNative_LowLevelMonitor_Signal_Release"),
        native<wait_low_level>(shim, "SystemNative_LowLevelMonitor_Wait"),
    });
}

}  // namespace kiln::corelib
