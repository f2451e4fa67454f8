// Exceptions that cross between C++ and C#. A C++ exception passes through C# wrapped in an `ExternalException`, and is
// unwrapped when it reaches C++ again.

#include "api/attachments.hpp"
#include "api/host_functions.hpp"
#include "api/runtime_state.hpp"
#include "support/error.hpp"
#include "types/names.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/exceptions/source_positions.hpp"
#include "vm/program.hpp"
#include "vm/stopping/aborts.hpp"
#include "vm/stopping/ending.hpp"

namespace kiln {
namespace {

using detail::Access;
using vm::Abort;

constexpr std::string_view carrier_namespace = "System.Runtime.InteropServices", carrier_name = "ExternalException";

[[noreturn]] void throw_abort(vm::Thread& thread, Abort delivered) {
    if (thread.runtime.threads().is_inherited()) detail::RuntimeState::fail_inherited();
    const Abort reason = std::max(delivered, thread.abort_request.load());
    Stopped::Details details{vm::format_trace(thread.runtime, thread.abort_progress.trace),
                             thread.abort_progress.cleanup_was_cut};
    const bool is_outermost = thread.top == nullptr;
    if (reason == Abort::exit && is_outermost && !thread.runtime.ending().wait_for_exit(thread))
        details.cleanup_was_cut = true;
    const auto message = [&](std::string cause) {
        return details.cleanup_was_cut ? cause + ", and its clean-up was cut short" : cause;
    };
    switch (reason) {
    case Abort::stack_overflow: throw StackOverflow(message("the script ran out of stack"), details);
    case Abort::exit: throw Exited(vm::exit_code(thread.runtime), details);
    case Abort::closing:
    case Abort::shutdown: throw Interrupted(message("the script's runtime was destroyed"), details);
    case Abort::call_limit:
        if (thread.limit_reached != vm::LimitReached::deadline)
            throw Interrupted(message("the call was stopped"), details);
        throw Interrupted(message("the call passed its deadline"), details, true);
    default: throw Interrupted(message("the script was interrupted"), details, reason == Abort::timeout);
    }
}

vm::Object* new_carrier(vm::Thread& thread, std::string_view message) {
    vm::Object* carrier = vm::new_exception(thread, fmt::format("{}.{}", carrier_namespace, carrier_name), message);
    auto original = std::make_shared<std::exception_ptr>(std::current_exception());
    thread.runtime.part<api::Attachments>().attach(thread, carrier, std::move(original));
    return carrier;
}

/// The managed exception, or the abort, for the C++ exception in flight.
void* failure_in_flight(vm::Thread& thread) {
    // A requested abort takes priority, except in clean-up code, which may handle the failure like any other code.
    if (const Abort requested = thread.abort_request.load(); requested != Abort::none && !thread.is_cleaning_up)
        return vm::as_exception(requested);
    try {
        throw;
    } catch (const StackOverflow&) {
        return vm::as_exception(Abort::stack_overflow);
    } catch (const ScriptError& error) {
        const bool is_own = Access::belongs_to(error.exception(), detail::RuntimeState::of(thread));
        return is_own ? Access::unwrap(thread, error.exception()) : new_carrier(thread, error.what());
    } catch (const std::exception& error) {
        return new_carrier(thread, error.what());
    } catch (...) {
        return new_carrier(thread, "A host function threw a C++ exception.");
    }
}

}  // namespace

void detail::store_failure(void** failure) noexcept {
    const vm::Entered entered(vm::current_thread().runtime);
    vm::Thread& thread = entered.thread();
    try {
        *failure = failure_in_flight(thread);
    } catch (...) {
        vm::make_pending(thread);
        const Abort reason = vm::pending_abort(thread);
        vm::Object* exception = vm::take_pending(thread);
        *failure = exception ? exception : vm::as_exception(reason);
    }
}

void api::raise_failure(vm::Thread& thread, void* failure) {
    if (const Abort reason = vm::as_abort(failure); reason != Abort::none) {
        vm::set_abort(thread, reason);
        throw vm::PendingException();
    }
    // Rethrow in the way that preserves the exception's stack trace.
    vm::call(thread,
             vm::corelib_method(thread.runtime, "System.Runtime.ExceptionServices.ExceptionDispatchInfo", "Throw", 1),
             failure);
}

void api::throw_if_aborted(vm::Thread& thread) {
    if (vm::resume_abort(thread)) throw_pending(thread);
}

void api::throw_pending(vm::Thread& thread) {
    vm::resume_abort(thread);
    const Abort reason = vm::pending_abort(thread);
    vm::Object* exception = vm::take_pending(thread);
    if (exception == nullptr) throw_abort(thread, reason);
    if (exception->type->is_corelib("System", "OutOfMemoryException"))
        throw OutOfMemory("the script ran out of memory");
    if (exception->type->is_corelib(carrier_namespace, carrier_name)) {
        const std::shared_ptr<void> original = thread.runtime.part<Attachments>().find(exception);
        if (original) std::rethrow_exception(*static_cast<std::exception_ptr*>(original.get()));
    }
    try {
        throw ScriptError(full_name(exception->type), vm::exception_message(thread, exception),
                          vm::exception_text(thread, exception), Access::wrap(thread, exception));
    } catch (const vm::PendingException&) {
        throw_pending(thread);  // describing the exception ran script code, which was stopped
    }
}

}  // namespace kiln
