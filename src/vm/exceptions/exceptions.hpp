#pragma once

#include <string>
#include <vector>

#include "vm/runtime.hpp"

namespace kiln::vm {

/// Thrown in C++ while a managed exception or abort is pending. The object stays in `Thread::pending`, where the
/// collector sees it. Code that catches this and continues must call `take_pending`.
struct PendingException {};

/// An abort unwinds a thread without a managed exception: no `catch` or filter sees it, but `finally` blocks run. These
/// are the reasons for one; a later reason in this list replaces an earlier one.
enum class Abort : uint8_t {
    none,
    stack_overflow,
    call_limit,  ///< See call_limits.hpp.
    interrupted,
    timeout,
    exit,
    closing,   ///< The runtime is about to be destroyed, and still works in full.
    shutdown,  ///< Every thread must end now, the framework's and the runtime's own too.
};

inline bool is_ending(Abort reason) { return reason >= Abort::exit; }

/// Encodes an abort in place of an exception object, as an address that no object can have.
inline void* as_exception(Abort reason) { return reinterpret_cast<void*>(static_cast<uintptr_t>(reason)); }
inline Abort as_abort(const void* exception) {
    const auto word = reinterpret_cast<uintptr_t>(exception);
    return word <= static_cast<uintptr_t>(Abort::shutdown) ? static_cast<Abort>(word) : Abort::none;
}

/// One entry of a stack trace: a method, inlined or not.
struct TraceEntry {
    Method* method;
    uint32_t il_offset;
    bool ends_foreign_part = false;  ///< the exception was captured here, and rethrown elsewhere
    uint32_t edition : 24 = 0;       ///< of its CIL; see vm/editing/revisions.hpp
};

/// How the next throw treats the stack trace that its exception already has.
enum class TraceMode : uint8_t {
    restart,
    extend,          ///< it has passed through C++
    rethrow,         ///< the throwing frame is recorded already
    extend_foreign,  ///< `ExceptionDispatchInfo` brought it from elsewhere
};

/// For a `catch (...)` block: makes the C++ exception in flight the pending one. The errors of `types`, `metadata` and
/// `cil` become their managed counterparts, `std::bad_alloc` an `OutOfMemoryException`, and any other an
/// `InvalidOperationException`.
void make_pending(Thread& thread) noexcept;

/// The pending abort; `Abort::none` if nothing is pending, or an exception is.
Abort pending_abort(const Thread& thread);
/// Clears the pending state and returns the exception; null for an abort.
Object* take_pending(Thread& thread);
/// Makes an abort pending, in place of any exception.
void set_abort(Thread& thread, Abort reason);

[[noreturn]] void raise(Thread& thread, Object* exception);
/// `type` is the full name of a CoreLib exception: "System.ArgumentException". An empty message gives its default one.
[[noreturn]] void raise(Thread& thread, std::string_view type, std::string_view message = {});
/// `PlatformNotSupportedException`: "kiln does not support <feature>."
[[noreturn]] void raise_unsupported(Thread& thread, std::string_view feature);
Object* new_exception(Thread& thread, std::string_view type, std::string_view message = {});

/// Preallocates the `OutOfMemoryException` that is thrown when there is no memory for a new one.
void reserve_exceptions(Thread& thread);
Object* reserved_out_of_memory(Thread& thread);
[[noreturn]] void raise_out_of_memory(Thread& thread);
[[noreturn]] void raise_invalid_cast(Thread& thread, Type* from, Type* to);

/// These run managed code, and fall back to the type's name if that throws.
std::string exception_message(Thread& thread, Object* exception);
std::string exception_text(Thread& thread, Object* exception);

}  // namespace kiln::vm
