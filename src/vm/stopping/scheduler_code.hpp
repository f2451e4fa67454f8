#pragma once

#include "vm/threads/thread.hpp"

// The *scheduler* is the framework's code that keeps the thread pool and the timers going, as opposed to the work that
// they run. It has no way to recover from a failure. So in an embedded runtime it may finish its waits and allocate
// from the heap's reserve, and an `OutOfMemoryException` that it meets all the same damages the runtime.

namespace kiln::vm {

bool runs_scheduler_code(Thread& thread);

/// Also true while a work item is being entered, since preparing its method may make string literals.
bool may_allocate_from_reserve(Thread& thread);

}  // namespace kiln::vm
