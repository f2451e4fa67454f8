#include "os/executable_pages.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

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
}

size_t code_page_size() { return static_cast<size_t>(getpagesize()); }

void forget_code_page(std::byte* executable) noexcept {
    mprotect(executable, code_page_size(), PROT_READ);
    mprotect(executable, code_page_size(), PROT_READ | PROT_EXEC);
}

}  // namespace kiln
