#include "os/whole_process.hpp"

#include <atomic>
#include <cstdio>

#include "os/windows/system.hpp"

namespace kiln {

namespace {

std::atomic<DWORD> exiting_thread{0};

struct Handler {
    void (*run)();
    Handler* earlier;
};
std::atomic<Handler*> last_handler{nullptr};

}  // namespace

/// A missing drive or a damaged library gives an error, not a dialog.
void configure_process() { SetErrorMode(GetErrorMode() | SEM_FAILCRITICALERRORS); }

void prefer_large_pages_for_malloc() {}

/// `exit` would destroy MinGW's static mutexes under the running threads. `ExitProcess` stops those first.
void exit_process(int status) {
    const DWORD self = GetCurrentThreadId();
    DWORD first = 0;
    if (exiting_thread.compare_exchange_strong(first, self) || first == self) {
        std::fflush(stdout);
        std::fflush(stderr);
        ExitProcess(status);
    }
    while (true) Sleep(INFINITE);
}

void exit_at_once(int status) {
    for (Handler* handler = last_handler.exchange(nullptr); handler != nullptr; handler = handler->earlier)
        handler->run();
    std::fflush(stderr);
    TerminateProcess(GetCurrentProcess(), status);
    while (true) Sleep(INFINITE);
}

void before_exit_at_once(void (*handler)()) {
    auto* added = new Handler{handler, last_handler.load()};
    while (!last_handler.compare_exchange_weak(added->earlier, added)) {
    }
}

bool is_process_exiting() { return exiting_thread.load() != 0; }

}  // namespace kiln
