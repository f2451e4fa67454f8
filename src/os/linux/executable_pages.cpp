#include "os/executable_pages.hpp"

#include <linux/membarrier.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstring>

#include "os/last_error.hpp"
#include "os/linux/owned_descriptor.hpp"
#include "support/error.hpp"

namespace kiln {

namespace {

constexpr int reservation_flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

[[noreturn]] void fail_call(const char* call) {
    fail("cannot get executable memory: {}: {}", call, std::strerror(errno));
}

/// `perf` looks names up only for anonymous memory, whose second view qemu-user and Valgrind cannot make.
std::byte* map_anonymous_views(std::byte* executable, size_t size) {
    constexpr int flags = MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED;
    if (mmap(executable, size, PROT_READ | PROT_EXEC, flags, -1, 0) == MAP_FAILED) fail_call("mmap");
    void* writable = mremap(executable, 0, size, MREMAP_MAYMOVE);  // from a size of 0, this makes a second view
    if (writable == MAP_FAILED) fail_call("mremap");
    if (mprotect(writable, size, PROT_READ | PROT_WRITE) != 0) fail_call("mprotect");
    return static_cast<std::byte*>(writable);
}

/// Going past `ulimit -f` raises a signal, even for a file in memory.
bool is_allowed_file_size(size_t size) {
    rlimit limit{};
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

}  // namespace

std::byte* reserve_code_range(size_t size) {
    void* range = mmap(nullptr, size, PROT_NONE, reservation_flags, -1, 0);
    if (range == MAP_FAILED) fail_call("mmap");
    return static_cast<std::byte*>(range);
}

std::byte* map_code_views(std::byte* executable, size_t size, CodeBacking backing) {
    if (backing == CodeBacking::for_profiler || !is_allowed_file_size(size))
        return map_anonymous_views(executable, size);
    // Closed once mapped, so that a host that closes every descriptor does no harm.
    const OwnedDescriptor file(memfd_create("kiln-code", MFD_CLOEXEC));
    if (file.number < 0 || ftruncate(file.number, static_cast<off_t>(size)) != 0 ||
        mmap(executable, size, PROT_READ | PROT_EXEC, MAP_SHARED | MAP_FIXED, file.number, 0) == MAP_FAILED) {
        return map_anonymous_views(executable, size);
    }
    void* writable = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.number, 0);
    if (writable == MAP_FAILED) fail_call("mmap");
    return static_cast<std::byte*>(writable);
}

void unmap_code_views(std::byte* executable, std::byte* writable, size_t size) noexcept {
    munmap(writable, size);
    (void)mmap(executable, size, PROT_NONE, reservation_flags | MAP_FIXED, -1, 0);
}

void flush_instruction_cache(const std::byte* executable, size_t size) {
    char* first = const_cast<char*>(reinterpret_cast<const char*>(executable));
    __builtin___clear_cache(first, first + size);
#if !defined(__x86_64__)
    // That reached every core's cache, but not the instructions that other cores have already fetched.
    if (__libc_single_threaded != 0) return;
    const LastErrorGuard keep_error;
    const auto membarrier = [](int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; };
    if (membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE)) return;
    if (membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE) &&
        membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE)) {
        return;
    }
    // Before Linux 4.16. On Arm the return from this one's interrupt also refetches.
    if (membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED)) membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
#endif
}

#if !defined(__x86_64__)
bool code_is_reusable_in_place() {
    static const bool runs_new_code = [] {
        const size_t size = code_page_size();
        std::byte* executable = reserve_code_range(size);
        std::byte* writable = map_code_views(executable, size, CodeBacking::usual);
        const auto run_returning = [&](uint32_t value) {
#if defined(__aarch64__)
            const uint32_t code[] = {0x52800000 | value << 5, 0xD65F03C0};  // mov w0, value; ret
#else
            const uint32_t code[] = {0xE3A00000 | value, 0xE12FFF1E};  // mov r0, value; bx lr
#endif
            std::memcpy(writable, code, sizeof code);
            flush_instruction_cache(executable, sizeof code);
            return reinterpret_cast<uint32_t (*)()>(executable)() == value;
        };
        const bool runs_both = run_returning(1) && run_returning(2);
        munmap(writable, size);
        munmap(executable, size);
        return runs_both;
    }();
    return runs_new_code;
}
#endif

size_t code_page_size() { return static_cast<size_t>(getpagesize()); }

void forget_code_page(std::byte* executable) noexcept {
    mprotect(executable, code_page_size(), PROT_READ);
    mprotect(executable, code_page_size(), PROT_READ | PROT_EXEC);
}

}  // namespace kiln
