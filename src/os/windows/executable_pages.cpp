#include "os/executable_pages.hpp"

#include <cstdint>

#include "os/windows/system.hpp"
#include "support/error.hpp"

// A view cannot be mapped into reserved addresses before Windows 10 1803, so the whole range is one section, mapped
// twice and committed piece by piece. The pages of a section stay committed, but unused ones lose their content.

namespace kiln {

namespace {

ptrdiff_t to_writable_view = 0;

[[noreturn]] void fail_call(const char* call) { fail("cannot get executable memory: {}: {}", call, error_text()); }

void open_pages(std::byte* start, size_t size, DWORD protection) {
    DWORD previous = 0;
    if (VirtualAlloc(start, size, MEM_COMMIT, protection) == nullptr) fail_call("VirtualAlloc");
    if (!VirtualProtect(start, size, protection, &previous)) fail_call("VirtualProtect");
}

}  // namespace

std::byte* reserve_code_range(size_t size) {
    const OwnedHandle section(CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_EXECUTE_READWRITE | SEC_RESERVE,
                                                 static_cast<DWORD>(size >> 32), static_cast<DWORD>(size), nullptr));
    if (!section) fail_call("CreateFileMapping");
    auto* executable = static_cast<std::byte*>(MapViewOfFile(section.get(), FILE_MAP_READ | FILE_MAP_EXECUTE, 0, 0, 0));
    auto* writable = static_cast<std::byte*>(MapViewOfFile(section.get(), FILE_MAP_WRITE, 0, 0, 0));
    if (executable == nullptr || writable == nullptr) fail_call("MapViewOfFile");
    to_writable_view = writable - executable;
    return executable;
}

std::byte* map_code_views(std::byte* executable, size_t size, CodeBacking) {
    open_pages(executable + to_writable_view, size, PAGE_READWRITE);
    open_pages(executable, size, PAGE_EXECUTE_READ);
    return executable + to_writable_view;
}

void unmap_code_views(std::byte* executable, std::byte* writable, size_t size) noexcept {
    DWORD previous = 0;
    VirtualAlloc(writable, size, MEM_RESET, PAGE_READWRITE);
    VirtualProtect(writable, size, PAGE_NOACCESS, &previous);
    VirtualProtect(executable, size, PAGE_NOACCESS, &previous);
}

/// The processor needs nothing, but Windows on Arm translates x86 code, and drops its translations here.
void flush_instruction_cache(const std::byte* executable, size_t size) {
    FlushInstructionCache(GetCurrentProcess(), executable, size);
}

size_t code_page_size() { return system_page_size; }

void forget_code_page(std::byte* executable) noexcept { flush_instruction_cache(executable, system_page_size); }

}  // namespace kiln
