#pragma once

#include "corelib/natives.hpp"

// What the rest of this layer needs from `unix` or `windows`, the folder for the target system's build of the
// framework. That folder also defines `add_system_natives`.

namespace kiln::corelib {

/// As in `vm::Library`.
bool system_prepares_class(Type* type);
void prepare_system_class(Thread& thread, Type* type);

/// What a `WaitHandle` holds.
using WaitableHandle = intptr_t;

/// An event that starts unset, and resets when it ends a wait.
WaitableHandle create_automatic_event(Thread& thread);
void set_event(Thread& thread, WaitableHandle event);
/// As `WaitOne`.
bool wait_for_event(Thread& thread, WaitableHandle event, int32_t milliseconds);
void close_event(Thread& thread, WaitableHandle event);

/// Releases the mutexes that an ending thread holds.
void abandon_mutexes(Thread& thread);

/// Returns once the threads that have ended hold no mutex.
void await_abandoned_mutexes(Thread& thread);

/// `ApartmentState`.
enum class Apartment : int32_t { single_threaded, multithreaded, unknown };

/// Puts a new thread into the COM apartment that was chosen for it.
void enter_apartment(Thread& thread, Apartment apartment);

/// Whether the finalizer of this framework class must run when an embedded runtime ends, because nothing else would
/// release what it holds. `is_handle` is true for a `SafeHandle` or a `CriticalHandle`.
bool must_finalize_at_end(Type* type, bool is_handle);

/// Closes such an object if it is still open after all their finalizers have run.
void force_closed(Thread& thread, Object* object);

/// As the framework's imports name it.
extern const std::string_view compression_library;

}  // namespace kiln::corelib
