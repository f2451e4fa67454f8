#include "vm/program.hpp"

#include <cstdlib>

#include "os/shared_library.hpp"
#include "os/whole_process.hpp"
#include "support/error.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/calls/native.hpp"
#include "vm/console.hpp"
#include "vm/objects/objects.hpp"
#include "vm/objects/statics.hpp"
#include "vm/service.hpp"
#include "vm/stopping/aborts.hpp"
#include "vm/threads/threads.hpp"
#include "vm/tiering/engine.hpp"

namespace kiln::vm {

struct Program {
    std::atomic<types::Assembly*> assembly{nullptr};
    std::atomic<int32_t> exit_code{0};
    std::function<void(Thread&, Object*)> unhandled_receiver;

    std::mutex mutex;  ///< Guards what follows.
    bool has_raised_exit = false;
    const Thread* in_exit_handlers = nullptr;
    WaitQueue exit_handlers_done;
};

namespace {

/// Sets `Environment.GetCommandLineArgs`, and gives the array for `Main`.
Object* pass_arguments(Thread& thread, const std::string& program, std::span<const std::string> arguments) {
    Type* string = thread.runtime.loader().known(Known::string);
    auto count = static_cast<int64_t>(arguments.size());
    Array* for_main = new_vector(thread, string, count);
    Array* with_program = new_vector(thread, string, count + 1);
    store_reference(thread, with_program->elements<String*>(), new_string(thread, program));
    for (size_t i = 0; i < arguments.size(); ++i) {
        String* argument = new_string(thread, arguments[i]);
        store_reference(thread, for_main->elements<String*>() + i, argument);
        store_reference(thread, with_program->elements<String*>() + i + 1, argument);
    }
    Field* field = corelib_field(thread.runtime, CoreField::environment_command_line);
    store_reference(thread, static_address(thread, field), with_program);
    return for_main;
}

Method* checked_entry_point(types::Assembly* assembly) {
    Method* main = assembly->entry_point();
    if (main == nullptr) fail("{} is a library: it has no entry point", assembly->name());
    const types::Signature& signature = main->signature();
    types::Loader& loader = assembly->loader();
    bool takes_strings =
        signature.parameters.size() == 1 && signature.parameters[0] == loader.vector_of(loader.known(Known::string));
    bool gives_status = signature.result->is(Known::i32) || signature.result->is(Known::u32);
    if (signature.has_this || !(signature.parameters.empty() || takes_strings) ||
        !(signature.result->is_void() || gives_status)) {
        fail("the entry point of {} does not have the signature of a Main method", assembly->name());
    }
    return main;
}

/// Does nothing on a system that has no COM apartments.
void enter_single_threaded_apartment(Thread& thread) {
    constexpr std::string_view owner = "System.Threading.Thread";
    Object* current = call<Object*>(thread, corelib_method(thread.runtime, owner, "get_CurrentThread"));
    constexpr int32_t none = 2, single_threaded = 0;  // a running thread must first leave its apartment
    for (const int32_t state : {none, single_threaded})
        call<bool>(thread, corelib_method(thread.runtime, owner, "TrySetApartmentState"), current, state);
}

/// Restores the terminal. The framework turns echo off when it reads, and relies on its own `atexit` handler to undo
/// that.
void restore_terminal() {
    std::string errors;
    void* shim = open_shared_library("libSystem.Native.so", errors);  // a bare name finds the loaded one
    if (void* restore = shim != nullptr ? find_library_symbol(shim, "SystemNative_UninitializeTerminal") : nullptr)
        reinterpret_cast<void (*)()>(restore)();
}

}  // namespace

std::atomic<int32_t>& exit_code(Runtime& runtime) { return runtime.program().exit_code; }

types::Assembly* entry_assembly(Runtime& runtime) { return runtime.program().assembly; }

void raise_process_exit(Thread& thread) {
    Program& program = thread.runtime.program();
    std::unique_lock lock(program.mutex);
    while (program.in_exit_handlers != nullptr && program.in_exit_handlers != &thread)
        program.exit_handlers_done.wait(thread, lock);
    if (std::exchange(program.has_raised_exit, true)) return;
    program.in_exit_handlers = &thread;
    lock.unlock();
    const auto finish = [&] {
        lock.lock();
        program.in_exit_handlers = nullptr;
        program.exit_handlers_done.notify_all();
    };
    try {
        if (thread.runtime.options().owns_process) {
            call(thread, corelib_method(thread.runtime, CoreMethod::app_context_on_process_exit));
        } else if (const Library& library = thread.runtime.library(); library.may_have_exit_handlers(thread.runtime)) {
            library.run_exit_handlers(thread, [](Thread&, const std::function<void()>& handler) { handler(); });
        }
    } catch (const PendingException&) {
        // An exception from a handler is unhandled. Report it now, before a caller catches it or a waiting thread exits
        // normally.
        if (thread.runtime.options().owns_process && pending_abort(thread) == Abort::none)
            report_unhandled(thread, take_pending(thread));
        finish();
        throw;
    } catch (...) {
        finish();
        throw;
    }
    finish();
}

void take_over_process() {
    configure_process();
    before_exit(restore_terminal);
}

void exit_program(Thread& thread) {
    raise_process_exit(thread);
    thread.runtime.engine().save_cache();
    const Blocking blocking(thread);
    exit_process(exit_code(thread.runtime));
}

void crash_process() { exit_at_once(crash_status); }

int run_main(Thread& thread, types::Assembly* assembly, std::span<const std::string> arguments) {
    Runtime& runtime = thread.runtime;
    Method* main = checked_entry_point(assembly);
    runtime.program().assembly = assembly;
    Object* array = pass_arguments(thread, assembly->path(), arguments);
    thread.reports_unhandled = runtime.options().owns_process;
    try {
        if (runtime.options().owns_process && main->has_attribute("System", "STAThreadAttribute"))
            enter_single_threaded_apartment(thread);
        auto status = call<int32_t>(thread, main, array);
        if (!main->signature().result->is_void()) exit_code(runtime) = status;
        if (resume_abort(thread)) throw PendingException();
        runtime.threads().wait_for_foreground(thread);
        raise_process_exit(thread);
        if (runtime.options().owns_process) runtime.engine().save_cache();  // it may never be destroyed
    } catch (const PendingException&) {
        thread.reports_unhandled = false;
        resume_abort(thread);
        if (pending_abort(thread) != Abort::none || !runtime.options().owns_process) throw;
        report_unhandled(thread, take_pending(thread));
        return crash_status;
    }
    thread.reports_unhandled = false;
    return exit_code(runtime);
}

void report_unhandled(Thread& thread, Object* exception) {
    try {
        call(thread, corelib_method(thread.runtime, CoreMethod::app_context_on_unhandled_exception), exception);
    } catch (const PendingException&) {
        take_pending(thread);
    }
    if (const auto& receiver = thread.runtime.program().unhandled_receiver) {
        receiver(thread, exception);
    } else {
        print_error(thread, "Unhandled exception. " + exception_text(thread, exception));
    }
    if (thread.runtime.options().owns_process) crash_process();
}

void redirect_unhandled(Runtime& runtime, std::function<void(Thread&, Object*)> receiver) {
    runtime.program().unhandled_receiver = std::move(receiver);
}

void drop_uncaught(Thread& thread) {
    resume_abort(thread);
    if (pending_abort(thread) == Abort::stack_overflow) {
        print_error(thread, "Stack overflow.");
        if (thread.runtime.options().owns_process) crash_process();
    }
    Object* exception = take_pending(thread);
    // Do not report an exception that a `finally` block threw while an abort was ending this thread.
    if (exception != nullptr && thread.abort_request == Abort::none) report_unhandled(thread, exception);
}

template class Service<Program>;

}  // namespace kiln::vm
