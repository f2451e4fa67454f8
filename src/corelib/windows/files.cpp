// Synchronous I/O on pipes, devices and the console, which can block indefinitely, and the capture of a guest's output.

#include <algorithm>
#include <atomic>
#include <bit>
#include <new>

#include "corelib/windows/win32.hpp"
#include "os/last_error.hpp"
#include "vm/calls/stub_builder.hpp"
#include "vm/console.hpp"
#include "vm/stopping/aborts.hpp"

namespace kiln::corelib {
namespace {

/// While it lives, cancels the calling thread's I/O once its abort request has changed or a deadline has passed. It
/// looks periodically, because a cancellation does nothing if it comes before the call has started.
class Canceller {
public:
    Canceller(Thread& thread, vm::Abort known_request, Deadline deadline)
        : thread_(thread),
          known_request_(known_request),
          deadline_(deadline),
          timer_(CreateThreadpoolTimer(look, this, nullptr)) {
        if (timer_ == nullptr) throw std::bad_alloc();
        constexpr DWORD period_in_milliseconds = 10;
        auto first = std::bit_cast<FILETIME>(int64_t{-10'000} * period_in_milliseconds);
        SetThreadpoolTimer(timer_, &first, period_in_milliseconds, 0);
    }
    Canceller(const Canceller&) = delete;
    Canceller& operator=(const Canceller&) = delete;
    ~Canceller() {
        const LastErrorGuard keep_error;
        SetThreadpoolTimer(timer_, nullptr, 0, 0);
        WaitForThreadpoolTimerCallbacks(timer_, TRUE);
        CloseThreadpoolTimer(timer_);
    }

    bool has_cancelled() const { return has_cancelled_; }

private:
    static void CALLBACK look(PTP_CALLBACK_INSTANCE, void* argument, PTP_TIMER) {
        auto& self = *static_cast<Canceller*>(argument);
        if (self.thread_.abort_request.load() == self.known_request_ && monotonic_now() < self.deadline_) return;
        self.has_cancelled_ = true;
        CancelSynchronousIo(OwnedHandle(OpenThread(THREAD_TERMINATE, FALSE, self.thread_id_)).get());
    }

    Thread& thread_;
    const vm::Abort known_request_;
    const Deadline deadline_;
    const DWORD thread_id_ = GetCurrentThreadId();
    std::atomic<bool> has_cancelled_{false};
    PTP_TIMER timer_;
};

DWORD type_of(HANDLE file) {
    const LastErrorGuard keep_error;
    return GetFileType(file);
}

/// Makes a call on a file so that an abort can end it. One that does not block always finishes.
template <class Function, class... Args>
Bool call_cancellably(Thread& thread, Function function, HANDLE file, Args... arguments) {
    if (type_of(file) == FILE_TYPE_DISK) return call_blocking(thread, function, file, arguments...);
    vm::Abort known_request = vm::Abort::none;
    for (Deadline deadline = no_deadline;; deadline = vm::check_abort_in_wait(thread, vm::Wait::plain)) {
        const vm::Blocking blocking(thread);
        const Canceller canceller(thread, known_request, deadline);
        SetLastError(0);
        const BOOL is_done = function(file, arguments...);
        // A cancelled read of the console may report success.
        if (GetLastError() != ERROR_OPERATION_ABORTED || !canceller.has_cancelled()) return is_done;
        known_request = thread.abort_request.load();
    }
}

Bool read(Thread& thread, HANDLE file, void* buffer, DWORD size, DWORD* count, OVERLAPPED* operation) {
    return call_cancellably(thread, ReadFile, file, buffer, size, count, operation);
}

Bool read_console(Thread& thread, HANDLE console, void* buffer, DWORD size, DWORD* count, void* /*control*/) {
    return call_cancellably(thread, ReadConsoleW, console, buffer, size, count, nullptr);
}

Bool read_keys(Thread& thread, HANDLE console, INPUT_RECORD* records, DWORD room, DWORD* count) {
    wait_for_objects(thread, {&console, 1}, false, no_deadline, vm::Wait::plain);
    return call_cancellably(thread, ReadConsoleInputW, console, records, room, count);
}

Bool connect_pipe(Thread& thread, HANDLE pipe, OVERLAPPED* operation) {
    return call_cancellably(thread, ConnectNamedPipe, pipe, operation);
}

Bool flush(Thread& thread, HANDLE file) { return call_cancellably(thread, FlushFileBuffers, file); }

/// The framework does this until a socket that it wants to close is no longer in use.
Bool cancel(Thread& thread, HANDLE file, OVERLAPPED* operation) {
    if (operation == nullptr) cancel_socket_waits(thread, reinterpret_cast<SOCKET>(file));
    return call_blocking(thread, CancelIoEx, file, operation);
}

// A captured stream's handle is its descriptor in `vm::Console`. No real handle is so small, so `Console` finds that
// the stream is redirected.
constexpr intptr_t standard_output = 1, standard_error = 2;

Bool write(Thread& thread, HANDLE file, const char* bytes, DWORD size, DWORD* count, OVERLAPPED* operation) {
    vm::Console& console = thread.runtime.console();
    const auto descriptor = reinterpret_cast<intptr_t>(file);
    if (!console.is_captured(descriptor))
        return call_cancellably(thread, WriteFile, file, bytes, size, count, operation);
    if (size != 0) console.write(thread, descriptor, {bytes, size});
    if (count != nullptr) *count = size;
    return true;
}

HANDLE real_standard_handle(Thread& /*thread*/, DWORD which) { return GetStdHandle(which); }

HANDLE captured_standard_handle(Thread& thread, DWORD which) {
    const intptr_t descriptor = which == STD_OUTPUT_HANDLE ? standard_output : standard_error;
    const bool is_captured = which != STD_INPUT_HANDLE && thread.runtime.console().is_captured(descriptor);
    return is_captured ? reinterpret_cast<HANDLE>(descriptor) : GetStdHandle(which);
}

/// A child process inherits the real streams.
void get_standard_handle(vm::StubBuilder& il) {
    static const Native real = native<real_standard_handle>({}, {}),
                        captured = native<captured_standard_handle>({}, {});
    const types::Signature& signature = il.method->signature();
    const bool is_for_console = il.method->assembly()->name() == "System.Console";
    il.load_arguments().call_native(is_for_console ? captured : real, {signature.result, signature.parameters});
    il.emit(cil::Op::ret);
}

bool captures_output(vm::Runtime& runtime) {
    return runtime.console().is_captured(standard_output) || runtime.console().is_captured(standard_error);
}

/// The host receives UTF-8.
UINT captured_code_page(Thread& /*thread*/) { return CP_UTF8; }
Bool keep_code_page(Thread& /*thread*/, UINT /*page*/) { return true; }

/// Handlers may be registered, and are never called.
Bool ignore_control_handler(Thread& /*thread*/, void* /*handler*/, Bool /*is_added*/) { return true; }

}  // namespace

void add_files_natives(Natives& natives) {
    natives.add({
        as_guest<read>(kernel32, "ReadFile"),
        as_guest<write>(kernel32, "WriteFile"),
        as_guest<read_console>(kernel32, "ReadConsoleW"),
        as_guest<read_keys>(kernel32, "ReadConsoleInputW"),
        as_guest<connect_pipe>(kernel32, "ConnectNamedPipe"),
        as_guest<flush>(kernel32, "FlushFileBuffers"),
        as_guest<cancel>(kernel32, "CancelIoEx"),
        as_guest<ignore_control_handler>(kernel32, "SetConsoleCtrlHandler"),
        wrapped_when_embedded<get_standard_handle>(kernel32, "GetStdHandle"),
        replaced_if<captured_code_page, captures_output>(kernel32, "GetConsoleOutputCP"),
        replaced_if<keep_code_page, captures_output>(kernel32, "SetConsoleOutputCP"),
    });
}

}  // namespace kiln::corelib
