// Waits for the system's own events, semaphores and mutexes, which CoreLib creates and signals itself.

#include <algorithm>
#include <memory>
#include <mutex>
#include <new>
#include <vector>

#include "corelib/system.hpp"
#include "corelib/windows/win32.hpp"
#include "support/error.hpp"

namespace kiln::corelib {
namespace {

HANDLE handle_of(WaitableHandle handle) { return reinterpret_cast<HANDLE>(handle); }

DWORD checked(Thread& thread, DWORD result) {
    if (result != WAIT_FAILED) return result;
    const DWORD error = GetLastError();
    vm::call(thread,
             vm::corelib_method(thread.runtime, "System.Runtime.InteropServices.Marshal", "ThrowExceptionForHR", 1),
             static_cast<int32_t>(HRESULT_FROM_WIN32(error)));
    return result;
}

DWORD wait_one(Thread& thread, HANDLE object, int32_t milliseconds, Bool trivial) {
    if (trivial == 0) vm::check_alert(thread);
    const vm::Wait kind = trivial != 0 ? vm::Wait::critical : vm::Wait::alertable;
    return checked(thread, wait_for_objects(thread, {&object, 1}, false, deadline_after(milliseconds), kind));
}

DWORD wait_many(Thread& thread, const HANDLE* objects, int32_t count, Bool all, int32_t milliseconds) {
    vm::check_alert(thread);
    if (count < 1 || count > MAXIMUM_WAIT_OBJECTS) vm::raise(thread, "System.ArgumentException");
    for (int32_t i = 0; all != 0 && i < count; ++i) {
        if (std::count(objects, objects + i, objects[i]) != 0) vm::raise(thread, "System.DuplicateWaitObjectException");
    }
    return checked(thread, wait_for_objects(thread, {objects, objects + count}, all != 0, deadline_after(milliseconds),
                                            vm::Wait::alertable));
}

DWORD signal_and_wait(Thread& thread, HANDLE to_signal, HANDLE to_wait_for, int32_t milliseconds) {
    bool has_signalled = false;
    DWORD result = WAIT_TIMEOUT;
    wait_alertably(thread, deadline_after(milliseconds), vm::Wait::alertable, [&](DWORD timeout) {
        result = std::exchange(has_signalled, true)
                     ? WaitForSingleObjectEx(to_wait_for, timeout, timeout != 0)
                     : SignalObjectAndWait(to_signal, to_wait_for, timeout, timeout != 0);
        return result != WAIT_TIMEOUT && result != WAIT_IO_COMPLETION;
    });
    if (result == WAIT_FAILED && GetLastError() == ERROR_TOO_MANY_POSTS) return ERROR_TOO_MANY_POSTS;
    if (result == WAIT_FAILED && GetLastError() == ERROR_NOT_OWNER)
        vm::raise(thread, "System.ApplicationException", "Attempt to release mutex not owned by caller.");
    return checked(thread, result);
}

/// Threads that have left the runtime, and that the system may not have ended yet.
struct EndingThreads : vm::Part {
    explicit EndingThreads(vm::Runtime&) {}

    void forget_ended() {
        std::erase_if(handles,
                      [](const auto& handle) { return WaitForSingleObject(handle->get(), 0) != WAIT_TIMEOUT; });
    }

    std::mutex mutex;
    std::vector<std::shared_ptr<OwnedHandle>> handles;
};

OwnedHandle new_event(bool resets_manually) {
    OwnedHandle event(CreateEventW(nullptr, resets_manually, FALSE, nullptr));
    if (!event) fail("cannot create an event: {}", error_text());
    return event;
}

}  // namespace

DWORD wait_for_objects(Thread& thread, std::span<const HANDLE> objects, bool all, Deadline deadline, vm::Wait kind) {
    DWORD result = WAIT_TIMEOUT;
    wait_alertably(thread, deadline, kind, [&](DWORD timeout) {
        result =
            WaitForMultipleObjectsEx(static_cast<DWORD>(objects.size()), objects.data(), all, timeout, timeout != 0);
        return result != WAIT_TIMEOUT && result != WAIT_IO_COMPLETION;
    });
    return result;
}

OwnedHandle create_event() { return new_event(true); }

WaitableHandle create_automatic_event(Thread& /*thread*/) {
    return reinterpret_cast<WaitableHandle>(new_event(false).release());
}

void set_event(Thread& /*thread*/, WaitableHandle event) { SetEvent(handle_of(event)); }
void close_event(Thread& /*thread*/, WaitableHandle event) { CloseHandle(handle_of(event)); }

bool wait_for_event(Thread& thread, WaitableHandle event, int32_t milliseconds) {
    return wait_one(thread, handle_of(event), milliseconds, false) != WAIT_TIMEOUT;
}

/// The system does that a moment later, when the thread ends.
void abandon_mutexes(Thread& thread) try {
    if (thread.is_host) return;
    auto& ending = thread.runtime.part<EndingThreads>();
    const std::lock_guard lock(ending.mutex);
    ending.forget_ended();
    ending.handles.push_back(std::make_shared<OwnedHandle>(OpenThread(SYNCHRONIZE, FALSE, GetCurrentThreadId())));
} catch (const std::bad_alloc&) {  // a joiner then goes on a moment early
}

/// The wait is bounded, since a library's code may hold up the end of a thread.
void await_abandoned_mutexes(Thread& thread) {
    constexpr int64_t patience_in_milliseconds = 1000;
    auto& ending = thread.runtime.part<EndingThreads>();
    std::unique_lock lock(ending.mutex);
    ending.forget_ended();
    const auto handles = ending.handles;
    lock.unlock();
    const Deadline deadline = deadline_after(patience_in_milliseconds);
    for (const auto& handle : handles) {
        const HANDLE other = handle->get();
        wait_for_objects(thread, {&other, 1}, false, deadline, vm::Wait::plain);
    }
}

void add_wait_handle_natives(Natives& natives) {
    natives.add({
        qcall<wait_one>("WaitHandle_WaitOneCore"),
        qcall<wait_many>("WaitHandle_WaitMultipleIgnoringSyncContext"),
        qcall<signal_and_wait>("WaitHandle_SignalAndWait"),
    });
}

}  // namespace kiln::corelib
