// `fence_all_threads`, by the membarrier call or else by a change of page protection.

#include <linux/membarrier.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/last_error.hpp"
#include "os/thread.hpp"
#include "support/error.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace kiln {
namespace {

long membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0); }

/// Arm, and AMD's processors with INVLPGB, drop the other cores' translations without interrupting them.
bool protection_changes_interrupt() {
#if defined(__x86_64__)
    constexpr unsigned extended_features = 0x80000008, invlpgb = 1 << 3;
    static const bool interrupts = [] {
        unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
        return __get_cpuid(extended_features, &eax, &ebx, &ecx, &edx) == 0 || (ebx & invlpgb) == 0;
    }();
    return interrupts;
#else
    return false;
#endif
}

/// Taking away access to a written page interrupts every core that runs this process, and an interrupt is a fence.
/// Each call has a page of its own, so that no lock is needed.
bool fence_by_protection() {
    if (!protection_changes_interrupt()) return false;
    const auto size = static_cast<size_t>(getpagesize());
    void* page = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) throw std::bad_alloc();
    *static_cast<volatile char*>(page) = 1;
    std::atomic_thread_fence(std::memory_order_seq_cst);
    const bool is_done = mprotect(page, size, PROT_NONE) == 0;
    munmap(page, size);
    return is_done;
}

[[noreturn]] void fail_without_membarrier() {
    fail("cannot stop threads for the collector: this system does not allow the membarrier call");
}

}  // namespace

void fence_all_threads() {
    const LastErrorGuard keep_error;
    if (membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) == 0) return;
    if (membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) == 0 && membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) == 0)
        return;
    if (!fence_by_protection()) fail_without_membarrier();
}

void prepare_fence_all_threads() {
#if !defined(__x86_64__)
    // For `flush_instruction_cache`.
    if (__libc_single_threaded != 0) membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE);
#endif
    if (__libc_single_threaded != 0 && membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) == 0) return;
    const long commands = membarrier(MEMBARRIER_CMD_QUERY);
    if (commands > 0 && (commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0) return;
    if (!protection_changes_interrupt()) fail_without_membarrier();
}

}  // namespace kiln
