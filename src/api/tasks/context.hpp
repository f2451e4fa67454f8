#pragma once

#include "api/runtime_state.hpp"

// The managed side of `SynchronizationContext`.

namespace kiln::api {

/// The host's context that is installed on this thread; null if there is none.
vm::Object* current_context(vm::Thread& thread);

/// Runs what is queued now, but starts nothing after the deadline, except the first item. Returns how many it ran.
size_t pump(vm::Thread& thread, vm::Object* context, Deadline deadline);

/// A task that completes when something is queued; null if something already is.
vm::Object* when_queued(vm::Thread& thread, vm::Object* context);

/// Throws for a negative time.
Deadline deadline_in(std::chrono::duration<double> time);

}  // namespace kiln::api
