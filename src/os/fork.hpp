#pragma once

namespace kiln {

/// Runs `action` in the child of every later `fork`, on its only thread.
void after_fork_in_child(void (*action)());

}  // namespace kiln
