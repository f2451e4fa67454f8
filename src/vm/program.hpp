#pragma once

#include <functional>
#include <span>
#include <string>

#include "vm/runtime.hpp"

namespace kiln::vm {

/// The exit status of a program that crashes, which on `dotnet` ends by SIGABRT.
inline constexpr int crash_status = 134;

/// Runs the entry point as `dotnet` would, waits for foreground threads, raises `ProcessExit` and returns the exit
/// code. An exception that escapes `Main` goes to `report_unhandled`; an abort is thrown as `PendingException`.
int run_main(Thread& thread, types::Assembly* assembly, std::span<const std::string> arguments);

/// Raises `AppDomain.UnhandledException` and prints the exception. A runtime that owns the process then ends it.
void report_unhandled(Thread& thread, Object* exception);

/// Has `report_unhandled` call this instead of printing. Call it before any thread has entered.
void redirect_unhandled(Runtime& runtime, std::function<void(Thread&, Object* exception)> receiver);

/// Clears the pending exception or abort when there is no caller to receive it. An exception or a stack overflow is
/// reported as unhandled.
void drop_uncaught(Thread& thread);

/// Raises `AppDomain.ProcessExit` once. Other threads that call this meanwhile wait until its handlers finish.
void raise_process_exit(Thread& thread);

/// Sets the process up as `dotnet` does, for a runtime that owns it.
void take_over_process();

/// For a runtime that owns the process: raises `ProcessExit`, and ends the process with `exit_code`.
[[noreturn]] void exit_program(Thread& thread);

/// Ends the process with `crash_status`. The only clean-up is to restore the terminal.
[[noreturn]] void crash_process();

/// The assembly that `run_main` was given, or null.
types::Assembly* entry_assembly(Runtime& runtime);

/// What `Environment.ExitCode` holds.
std::atomic<int32_t>& exit_code(Runtime& runtime);

}  // namespace kiln::vm
