#include "os/thread.hpp"

#include <process.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <memory>
#include <new>

#include "os/configured_processors.hpp"
#include "os/last_error.hpp"
#include "os/resource_limits.hpp"
#include "os/thread_local.hpp"
#include "os/windows/system.hpp"
#include "support/bits.hpp"

namespace kiln {

namespace {

/// Those of the current fiber, less the pages in which the system handles an overflow.
StackBounds query_stack_bounds() {
    constexpr size_t guard_bytes = 5 * system_page_size;
    ULONG_PTR low = 0, high = 0;
    ULONG guarantee = 0;
    GetCurrentThreadStackLimits(&low, &high);
    SetThreadStackGuarantee(&guarantee);  // zero only reads it
    return {low + guard_bytes + guarantee, high};
}

KILN_THREAD_LOCAL StackBounds own_stack{};

/// Once a thread runs fibers, nothing tells which stack is its own.
void NTAPI on_loader_event(void*, DWORD reason, void*) {
    if ((reason == DLL_PROCESS_ATTACH || reason == DLL_THREAD_ATTACH) && !IsThreadAFiber())
        on_this_thread(own_stack) = query_stack_bounds();
}

[[gnu::used, gnu::section(".CRT$XLB")]] const PIMAGE_TLS_CALLBACK loader_callback = on_loader_event;

struct Start {
    void* (*body)(void*);
    void* argument;
};

unsigned run_thread(void* argument) {
    const Start start = *std::unique_ptr<Start>(static_cast<Start*>(argument));
    start.body(start.argument);
    return 0;
}

/// Wine 8's `FlushProcessWriteBuffers` does nothing. Taking away access to a written page interrupts every core that
/// runs this process, and an interrupt is a fence.
void fence_by_protection() {
    alignas(system_page_size) static char page[system_page_size];
    static SRWLOCK lock = SRWLOCK_INIT;
    DWORD before = 0;
    AcquireSRWLockExclusive(&lock);
    __atomic_add_fetch(page, 1, __ATOMIC_SEQ_CST);
    VirtualProtect(page, sizeof page, PAGE_READONLY, &before);
    VirtualProtect(page, sizeof page, PAGE_READWRITE, &before);
    ReleaseSRWLockExclusive(&lock);
}

}  // namespace

Deadline monotonic_now() {
    static const uint64_t frequency = [] {
        LARGE_INTEGER value;
        QueryPerformanceFrequency(&value);
        return value.QuadPart;
    }();
    LARGE_INTEGER now;
    QueryPerformanceCounter(&now);
    const auto ticks = static_cast<uint64_t>(now.QuadPart);
    return ticks / frequency * nanoseconds_per_second + ticks % frequency * nanoseconds_per_second / frequency;
}

/// Windows counts a thread's own time in ticks of 16 ms, longer than most of what is timed, so the clock is nearer.
uint64_t thread_cpu_nanoseconds() { return monotonic_now(); }

bool wait_on_word(const std::atomic<uint32_t>& word, uint32_t expected, Deadline deadline) {
    const LastErrorGuard keep_error;
    DWORD timeout = INFINITE;
    if (deadline != no_deadline) {
        const uint64_t left = deadline - std::min(deadline, monotonic_now());
        timeout = std::min<uint64_t>((left + nanoseconds_per_millisecond - 1) / nanoseconds_per_millisecond, INT_MAX);
    }
    // The system's timer is coarser than the clock, and may end a wait early.
    return WaitOnAddress(const_cast<std::atomic<uint32_t>*>(&word), &expected, sizeof expected, timeout) ||
           monotonic_now() < deadline;
}

void wake_word(std::atomic<uint32_t>& word) { WakeByAddressAll(&word); }

void fence_all_threads() {
    const LastErrorGuard keep_error;
    static const bool is_wine = system_function<const char*()>(L"ntdll.dll", "wine_get_version") != nullptr;
    FlushProcessWriteBuffers();
    if (is_wine) fence_by_protection();
}

void prepare_fence_all_threads() {}

StackBounds current_stack_bounds() {
    const StackBounds own = on_this_thread(own_stack);
    return IsThreadAFiber() && own.size() != 0 ? own : query_stack_bounds();
}

uint64_t current_os_thread_id() { return GetCurrentThreadId(); }

void name_current_thread(std::string_view name) {
    if (auto* describe = system_function<HRESULT(HANDLE, PCWSTR)>(L"kernel32.dll", "SetThreadDescription"))
        describe(GetCurrentThread(), wide(name).c_str());
}

void yield_processor() { SwitchToThread(); }

unsigned processor_count() {
    if (const unsigned configured = configured_processor_count()) return configured;
    DWORD_PTR allowed = 0, present = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present);
    // The mask is empty if the process spans several groups of processors.
    const unsigned count = allowed != 0 ? std::popcount(allowed) : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    return std::min(count, container_processor_limit().value_or(UINT_MAX));
}

bool OsThread::start(void* (*body)(void*), void* argument, size_t stack_size) {
    auto* start = new (std::nothrow) Start{body, argument};
    if (start == nullptr) return false;
    const size_t reserved = std::min<size_t>(align_up(stack_size, size_t{64} << 10), size_t{1} << 31);
    handle_ = _beginthreadex(nullptr, reserved, run_thread, start, STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr);
    if (handle_ == 0) delete start;
    return handle_ != 0;
}

void OsThread::join() {
    if (handle_ != 0) WaitForSingleObject(reinterpret_cast<HANDLE>(handle_), INFINITE);
    detach();
}

void OsThread::detach() {
    if (handle_ != 0) CloseHandle(reinterpret_cast<HANDLE>(std::exchange(handle_, 0)));
}

}  // namespace kiln
