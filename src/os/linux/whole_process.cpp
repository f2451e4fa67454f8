#include "os/whole_process.hpp"

#include <malloc.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "os/reserved_memory.hpp"
#include "os/resource_limits.hpp"
#include "os/thread.hpp"
#include "support/bits.hpp"

namespace kiln {
namespace {

std::atomic<uint64_t> exiting_thread{0};

#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
/// The sanitizers' last checks would take all that a live runtime holds for leaks. This handler runs before theirs.
[[gnu::constructor]] void skip_leak_checks() {
    const auto leave = [](int status, void*) {
        if (!is_process_exiting()) return;
        std::fflush(nullptr);
        syscall(SYS_exit_group, status);
    };
    on_exit(leave, nullptr);
}
#endif

void raise_descriptor_limit() {
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur == limit.rlim_max) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

/// `malloc` reserves addresses for each thread that calls it. Under `ulimit -v`, this keeps that to a small share.
void fit_malloc_to_address_space() {
    constexpr size_t arena_size = size_t{64} << 20, usual_arenas_per_processor = 8;
    const size_t room = address_space_left();
    if (room == SIZE_MAX) return;
    const size_t count = room / 16 / arena_size + 1;
    if (count < usual_arenas_per_processor * get_nprocs()) mallopt(M_ARENA_MAX, static_cast<int>(count));
}

}  // namespace

void configure_process() {
    signal(SIGPIPE, SIG_IGN);
    raise_descriptor_limit();
    fit_malloc_to_address_space();
}

void avoid_low_addresses() {}

void prefer_large_pages_for_malloc() {
    constexpr size_t page = ReservedMemory::large_page_size, span = page;  // more would raise small programs' memory
    if (address_space_left() != SIZE_MAX) return;                          // the program may need those addresses

    // Grow glibc's main heap once, without touching it, and keep it from shrinking back.
    mallopt(M_MMAP_THRESHOLD, span + 2 * page);
    mallopt(M_TRIM_THRESHOLD, span + 2 * page);
    auto* block = static_cast<char*>(std::malloc(span + page));
    mallopt(M_MMAP_THRESHOLD, page);
    if (block == nullptr) return;
    const size_t gap = align_up(reinterpret_cast<uintptr_t>(block), page) - reinterpret_cast<uintptr_t>(block);
    ReservedMemory::prefer_large_pages(block + gap, span);
    std::free(block);

    // Large pages are aligned, so what lies before the first is set aside. Untouched, it takes no memory.
    [[maybe_unused]] static void* volatile const set_aside = std::malloc(gap);
}

void exit_process(int status) {
    const uint64_t self = current_os_thread_id();
    uint64_t first = 0;
    if (exiting_thread.compare_exchange_strong(first, self) || first == self) std::exit(status);
    while (true) pause();
}

void exit_at_once(int status) { std::quick_exit(status); }

void before_exit(void (*handler)()) {
    std::at_quick_exit(handler);
    const auto run = [](int /*status*/, void* function) {
        if (is_process_exiting()) reinterpret_cast<void (*)()>(function)();
    };
    on_exit(run, reinterpret_cast<void*>(handler));
}

bool is_process_exiting() { return exiting_thread.load() != 0; }

}  // namespace kiln
