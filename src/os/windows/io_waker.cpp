// The waker is a handle to the thread that opened it, and a wake is an empty APC. It ends an alertable wait, which
// unlike an extra event also works for a completion port, or for a wait on all of several objects.

#include "os/io_waker.hpp"

#include "os/windows/system.hpp"
#include "support/error.hpp"

namespace kiln {

IoWaker::~IoWaker() {
    if (handle_ != no_handle) CloseHandle(to_native(handle_));
}

void IoWaker::open() {
    if (handle_ != no_handle) return;
    HANDLE thread = OpenThread(THREAD_SET_CONTEXT, FALSE, GetCurrentThreadId());
    if (thread == nullptr) fail("cannot open the current thread: {}", error_text());
    handle_ = from_native(thread);
}

void IoWaker::wake() const {
    QueueUserAPC([](ULONG_PTR) {}, to_native(handle_), 0);
}

void IoWaker::reset() const { SleepEx(0, TRUE); }

}  // namespace kiln
