#include "os/whole_process.hpp"

#include <atomic>
#include <cstddef>
#include <cstdio>
#include <cstdlib>

#include "os/windows/system.hpp"

namespace kiln {

namespace {

std::atomic<DWORD> exiting_thread{0};

struct Handler {
    void (*run)();
    Handler* earlier;
};
std::atomic<Handler*> last_handler{nullptr};

void run_handlers() {
    for (Handler* handler = last_handler.exchange(nullptr); handler != nullptr; handler = handler->earlier)
        handler->run();
}

}  // namespace

/// A missing drive or a damaged library gives an error, not a dialog.
void configure_process() { SetErrorMode(GetErrorMode() | SEM_FAILCRITICALERRORS); }

void prefer_large_pages_for_malloc() {}

void avoid_low_addresses() {
    constexpr uintptr_t lowest = uintptr_t{8} << 30;
    const auto is_low = [](void* block) { return block != nullptr && reinterpret_cast<uintptr_t>(block) < lowest; };
    if (!is_low(GetProcessHeap())) return;
    constexpr size_t granule = 64 << 10;
    for (size_t size = lowest / 8; size >= granule; size /= 2) {
        void* range = nullptr;
        while (is_low(range = VirtualAlloc(nullptr, size, MEM_RESERVE, PAGE_NOACCESS))) continue;
        VirtualFree(range, 0, MEM_RELEASE);
    }
    for (size_t size = granule; size >= alignof(max_align_t); size /= 2) {
        void* block = nullptr;
        while (is_low(block = std::malloc(size))) continue;
        std::free(block);
    }
}

/// `exit` would destroy MinGW's static mutexes under the running threads. `ExitProcess` stops those first.
void exit_process(int status) {
    const DWORD self = GetCurrentThreadId();
    DWORD first = 0;
    if (exiting_thread.compare_exchange_strong(first, self) || first == self) {
        run_handlers();
        std::fflush(stdout);
        std::fflush(stderr);
        ExitProcess(status);
    }
    while (true) Sleep(INFINITE);
}

void exit_at_once(int status) {
    run_handlers();
    std::fflush(stderr);
    TerminateProcess(GetCurrentProcess(), status);
    while (true) Sleep(INFINITE);
}

void before_exit(void (*handler)()) {
    auto* added = new Handler{handler, last_handler.load()};
    while (!last_handler.compare_exchange_weak(added->earlier, added)) {
    }
}

bool is_process_exiting() { return exiting_thread.load() != 0; }

}  // namespace kiln
