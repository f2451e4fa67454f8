#pragma once

#include "vm/threads/thread.hpp"

// Whether the thread is in *scheduler* code: the framework's code that drives the thread pool and the timers, as
// opposed to the work items that they run. It cannot recover from a failure. So in an embedded runtime it may finish
// its waits and allocate from the heap's reserve, and if it still gets an `OutOfMemoryException` the runtime is marked
// damaged.

namespace kiln::vm {

bool runs_scheduler_code(Thread& thread);

/// True in scheduler code, and also while a work item is being entered, since preparing its method may allocate string
/// literals.
bool may_allocate_from_reserve(Thread& thread);

}  // namespace kiln::vm
