#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "corelib/natives.hpp"
#include "os/windows/imports.hpp"
#include "vm/threads/waiting.hpp"

// The Windows build of the framework calls the system's libraries directly, and assumes that it owns the process. An
// embedded runtime (a *guest*) replaces the imports that would block indefinitely, leak or call back when it has ended,
// or change the whole process. A script's own imports are never replaced.

namespace kiln::corelib {

inline constexpr std::string_view kernel32 = "kernel32.dll", winsock = "ws2_32.dll";

/// Replaces one of the framework's imports in every runtime for which `applies` holds.
template <auto function, bool (*applies)(vm::Runtime&)>
Native replaced_if(std::string_view library, std::string_view name) {
    static const Native replacement = native<function>({}, {});
    return vm::redirected(library, name,
                          [](vm::Runtime& runtime) { return applies(runtime) ? &replacement : nullptr; });
}

inline bool is_guest(vm::Runtime& runtime) { return !runtime.options().owns_process; }

template <auto function>
Native as_guest(std::string_view library, std::string_view name) {
    return replaced_if<function, is_guest>(library, name);
}

template <class Function, class... Args>
auto call_blocking(Thread& thread, Function function, Args... arguments) {
    const vm::Blocking blocking(thread);
    return function(arguments...);
}

/// Rounds up. `INFINITE` for no deadline.
inline DWORD milliseconds_until(Deadline deadline) {
    if (deadline == no_deadline) return INFINITE;
    const uint64_t left = deadline - std::min(deadline, monotonic_now());
    return static_cast<DWORD>(
        std::min<uint64_t>((left + nanoseconds_per_millisecond - 1) / nanoseconds_per_millisecond, INFINITE - 1));
}

/// Repeats `attempt`, an alertable wait of so many milliseconds, until it returns true. False at the deadline.
template <class Attempt>
bool wait_alertably(Thread& thread, Deadline deadline, vm::Wait kind, Attempt attempt) {
    // What is ready is taken even by a thread that is being stopped, or that has no time to wait.
    if (thread.abort_request.load() != vm::Abort::none && call_blocking(thread, attempt, DWORD{0})) return true;
    const auto wait = [&](const IoWaker&, Deadline until) { return attempt(milliseconds_until(until)); };
    return (milliseconds_until(deadline) != 0 && vm::wait_for_io(thread, wait, deadline, kind)) ||
           call_blocking(thread, attempt, DWORD{0});
}

/// As `WaitForMultipleObjects`, but an abort can end it.
DWORD wait_for_objects(Thread& thread, std::span<const HANDLE> objects, bool all, Deadline deadline, vm::Wait kind);

/// A manual-reset event that is not set. Throws `Error`.
OwnedHandle create_event();

/// A guest's variables, as `CreateProcess` takes them.
std::wstring environment_block(Thread& thread);

/// Ends the waits of this runtime's threads for that socket to become ready.
void cancel_socket_waits(Thread& thread, SOCKET socket);

}  // namespace kiln::corelib
