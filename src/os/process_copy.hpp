#pragma once

// Some systems let the host copy its process, as `fork` does. The copy has all the memory but only the calling thread.
// On other systems these handlers never run. A handler cannot be removed.

namespace kiln {

/// Runs `before` ahead of every later copy, and then `after` in both processes. Use it to hold a lock across the copy.
void around_process_copy(void (*before)(), void (*after)());

/// Runs `action` in every later copy, on its only thread.
void in_process_copy(void (*action)());

}  // namespace kiln
