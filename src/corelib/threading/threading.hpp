#pragma once

#include "corelib/system.hpp"

// What the files about threads and the collector share with one another and with the library's hooks.

namespace kiln::corelib {

/// Frees the handle of a dead `WeakReference`; false for any other object.
bool finalize_weak_reference(vm::Runtime& runtime, Object* object);

/// Starts the finalizer thread if this is the first time.
void wake_finalizer(vm::Runtime& runtime);
bool finalizer_is_busy_elsewhere(Thread& thread);

/// The apartment that has been chosen for a `Thread` object.
std::atomic<Apartment>& apartment_of(Object* managed_thread);

std::unique_ptr<vm::Library::ContextWait> context_wait(Thread& thread);

/// Marks an ending thread's `Thread` object as stopped, and wakes the threads that joined it.
void end_managed_thread(Thread& thread);

vm::Library::Role role_in_thread_pool(Method* method);

/// Whether `starter` is starting a thread pool worker, and the pool has another.
bool is_further_worker(Thread& thread, Method* starter);

/// Call when the system refuses to start a thread for `starter`. True if it was to be a thread pool worker, and the
/// pool has others that can do its work.
bool do_without_worker(Thread& thread, Method* starter);

/// Calls a thread's outermost method, and handles any exception or abort that escapes. False if it did not return
/// normally.
bool run_at_thread_base(Thread& thread, Method* method, Object* self = nullptr);

}  // namespace kiln::corelib
