// System.Threading.Monitor.

#include "corelib/natives.hpp"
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
    if (*taken) vm::call(thread, vm::corelib_method(thread.runtime, CoreMethod::monitor_throw_lock_taken));
    enter(thread, object);
    *taken = true;
}

void exit(Thread& thread, Object* object) {
    if (object == nullptr) vm::raise(thread, "System.ArgumentNullException");
    // An abort may have ended `Monitor.Wait` without retaking the lock.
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

}  // namespace

void add_monitor_natives(Natives& natives) {
    constexpr std::string_view monitor = "System.Threading.Monitor";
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
    });
}

}  // namespace kiln::corelib
