// I/O completion ports, on which the thread pool's workers and its I/O threads sleep, and overlapped operations.

#include <algorithm>
#include <mutex>
#include <unordered_set>
#include <vector>

#include "corelib/native_memory.hpp"
#include "corelib/windows/win32.hpp"
#include "vm/calls/stub_builder.hpp"
#include "vm/tiering/method_state.hpp"

namespace kiln::corelib {
namespace {

struct Ports : vm::Part {
    /// The operations lie in native blocks.
    explicit Ports(vm::Runtime& runtime) { prepare_native_blocks(runtime); }

    /// Waits for the system to finish with each operation, and so with its buffer in the heap. Closing the handles has
    /// cancelled most. One that was prepared and never started may look pending for ever.
    ~Ports() override {
        constexpr int64_t patience_in_milliseconds = 1000;
        const Deadline deadline = deadline_after(patience_in_milliseconds);
        for (bool is_first = true; any_is_pending() && monotonic_now() < deadline; is_first = false) {
            if (is_first) cancel_pending();
            Sleep(1);
        }
    }

    /// The status of an operation may be written only when its packet is taken.
    bool any_is_pending() {
        OVERLAPPED_ENTRY entry;
        ULONG count = 0;
        for (const OwnedHandle& port : ports) {
            while (!operations.empty() && GetQueuedCompletionStatusEx(port.get(), &entry, 1, &count, 0, FALSE)) {
            }
        }
        std::erase_if(operations, [](OVERLAPPED* operation) { return HasOverlappedIoCompleted(operation); });
        return !operations.empty();
    }

    /// A handle may have been closed and reused, but then it has no operation at that address.
    void cancel_pending() const {
        for (OVERLAPPED* operation : operations)
            std::ranges::any_of(bound, [&](HANDLE handle) { return CancelIoEx(handle, operation) != 0; });
    }

    std::mutex mutex;  ///< Guards what follows.
    std::vector<OwnedHandle> ports;
    std::unordered_set<HANDLE> bound;
    std::unordered_set<OVERLAPPED*> operations;
};

/// The framework never closes a port.
HANDLE create_or_bind(Thread& thread, HANDLE file, HANDLE port, ULONG_PTR key, DWORD concurrency) {
    Ports& all = thread.runtime.part<Ports>();
    HANDLE result = CreateIoCompletionPort(file, port, key, concurrency);
    if (result == nullptr) return nullptr;
    const std::lock_guard lock(all.mutex);
    if (port == nullptr) all.ports.emplace_back(result);
    if (file != INVALID_HANDLE_VALUE) all.bound.insert(file);
    return result;
}

Bool take_packets(Thread& thread, HANDLE port, OVERLAPPED_ENTRY* entries, ULONG room, ULONG* count,
                  int32_t milliseconds, Bool /*alertable*/) {
    BOOL has_taken = FALSE;
    wait_alertably(thread, deadline_after(milliseconds), vm::Wait::plain, [&](DWORD timeout) {
        has_taken = GetQueuedCompletionStatusEx(port, entries, room, count, timeout, timeout != 0);
        return has_taken || (GetLastError() != WAIT_TIMEOUT && GetLastError() != WAIT_IO_COMPLETION);
    });
    return has_taken;
}

Bool take_packet(Thread& thread, HANDLE port, DWORD* size, ULONG_PTR* key, OVERLAPPED** operation,
                 int32_t milliseconds) {
    OVERLAPPED_ENTRY entry = {};
    ULONG count = 0;
    *operation = nullptr;
    if (take_packets(thread, port, &entry, 1, &count, milliseconds, false) == 0) return false;
    *size = entry.dwNumberOfBytesTransferred;
    *key = entry.lpCompletionKey;
    *operation = entry.lpOverlapped;
    const auto status = static_cast<LONG>(entry.Internal);
    if (status < 0) SetLastError(KILN_IMPORT_AS(ULONG(LONG), "ntdll.dll", RtlNtStatusToDosError)(status));
    return status >= 0;
}

template <bool is_live>
OVERLAPPED* note_operation(Thread& thread, OVERLAPPED* operation) {
    Ports& all = thread.runtime.part<Ports>();
    const std::lock_guard lock(all.mutex);
    if constexpr (is_live) {
        all.operations.insert(operation);
    } else {
        all.operations.erase(operation);
    }
    return operation;
}

template <bool is_live>
void emit_note(vm::StubBuilder& il) {
    static const Native note = native<note_operation<is_live>>({}, {});
    Type* const word[] = {il.loader().known(Known::native_int)};
    il.call_native(note, {word[0], word});
}

void allocate_operation(vm::StubBuilder& il) {
    il.load_arguments().emit(cil::Op::call, vm::with_own_cil(il.method));
    emit_note<true>(il);
    il.emit(cil::Op::ret);
}

void free_operation(vm::StubBuilder& il) {
    emit_note<false>(il.load_arguments());
    il.emit(cil::Op::call, vm::with_own_cil(il.method)).emit(cil::Op::ret);
}

/// The system's thread pool would run scripts on threads that no runtime can end.
void use_own_thread_pool(vm::StubBuilder& il) { il.emit(cil::Op::ldc_i4_0).emit(cil::Op::ret); }

}  // namespace

void add_completion_ports_natives(Natives& natives) {
    natives.add({
        as_guest<create_or_bind>(kernel32, "CreateIoCompletionPort"),
        native<take_packet>(kernel32, "GetQueuedCompletionStatus"),
        native<take_packets>(kernel32, "GetQueuedCompletionStatusEx"),
        wrapped_when_embedded<allocate_operation>("System.Threading.Overlapped", "AllocateNativeOverlapped"),
        wrapped_when_embedded<free_operation>("System.Threading.Overlapped", "FreeNativeOverlapped"),
        generated("System.Threading.ThreadPool", "get_UseWindowsThreadPool", use_own_thread_pool),
    });
}

}  // namespace kiln::corelib
