// Environment, Debugger and the last P/Invoke error.

#include <algorithm>

#include "corelib/natives.hpp"
#include "support/error.hpp"
#include "support/unicode.hpp"
#include "types/names.hpp"
#include "vm/console.hpp"
#include "vm/debugging/debugger.hpp"
#include "vm/exceptions/stack_walk.hpp"
#include "vm/program.hpp"
#include "vm/stopping/ending.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::corelib {

namespace {

constexpr std::string_view environment = "System.Environment";
constexpr size_t most_frames_shown = 200;

/// An embedded runtime ends its script instead of the process.
void exit_with(Thread& thread, int32_t status) {
    vm::Runtime& runtime = thread.runtime;
    vm::exit_code(runtime) = status;
    if (runtime.options().owns_process) vm::exit_program(thread);
    runtime.ending().exit(thread, true);
}

/// Whether the framework itself called `FailFast`, as it does when one of its own threads fails. Its assertions count
/// as the script's.
bool framework_gave_up(std::span<const vm::TraceEntry> trace) {
    const auto caller = std::find_if(trace.begin(), trace.end(), [](const vm::TraceEntry& entry) {
        return !entry.method->owner()->is_corelib("System", "Environment");
    });
    return caller != trace.end() && vm::is_in_framework(caller->method) &&
           !caller->method->owner()->name_space().starts_with("System.Diagnostics");
}

void fail_fast(Thread& thread, void* /*mark*/, const char16_t* message, OnStack<> exception, const char16_t* source) {
    std::string report = "Process terminated.";
    for (const char16_t* line : {source, message}) {
        if (line != nullptr) report += '\n' + unicode::to_utf8(line);
    }
    for (const vm::TraceEntry& entry : vm::shown_trace(thread, most_frames_shown))
        report += "\n   at " + types::qualified_name(entry.method);
    if (*exception != nullptr) report += '\n' + vm::exception_text(thread, *exception);
    vm::print_error(thread, report);
    if (thread.runtime.options().owns_process) vm::crash_process();
    if (framework_gave_up(vm::current_trace(thread, most_frames_shown))) thread.runtime.note_damage();
    vm::exit_code(thread.runtime) = vm::crash_status;
    thread.runtime.ending().exit(thread, false);
}

int32_t get_exit_code(Thread& thread) { return vm::exit_code(thread.runtime); }
void set_exit_code(Thread& thread, int32_t status) { vm::exit_code(thread.runtime) = status; }
int32_t count_processors() { return static_cast<int32_t>(processor_count()); }

Bool is_debugger_attached(Thread& thread) { return vm::attached_debugger(thread.runtime) != nullptr ? 1 : 0; }

void break_into_debugger(Thread& thread) {
    if (vm::Debugger* debugger = vm::attached_debugger(thread.runtime)) debugger->break_now(thread);
}

void log_to_debugger(Thread& thread, int32_t /*level*/, const char16_t* /*category*/, const char16_t* message) {
    vm::Debugger* debugger = vm::attached_debugger(thread.runtime);
    if (debugger != nullptr && message != nullptr) debugger->log(thread, unicode::to_utf8(message));
}

void ignore_notification(void* /*data*/) {}

}  // namespace

void add_environment_natives(Natives& natives) {
    natives.add({
        qcall<exit_with>("Environment_Exit"),
        qcall<fail_fast>("Environment_FailFast"),
        native<get_exit_code>(environment, "get_ExitCode"),
        native<set_exit_code>(environment, "set_ExitCode"),
        leaf("QCall", "Environment_GetProcessorCount", count_processors),
        qcall<is_debugger_attached>("DebugDebugger_IsManagedDebuggerAttached"),
        qcall<is_debugger_attached>("DebugDebugger_IsLoggingHelper"),
        qcall<is_debugger_attached>("DebugDebugger_Launch"),
        qcall<break_into_debugger>("DebugDebugger_Break"),
        leaf("QCall", "DebugDebugger_CustomNotification", ignore_notification),
        qcall<log_to_debugger>("DebugDebugger_Log"),
    });
}

}  // namespace kiln::corelib
