#pragma once

#include "vm/threads/waiting.hpp"

namespace kiln::vm {

/// Whether the thread's wait is for a lock that framework code needs for its own purposes, as opposed to an event that
/// the script asked to wait for. An abort there could leave the framework's state half updated.
///
/// A lock of an object that the script called directly, such as its `Lazy<T>`, does not count: only the script's own
/// data is at stake, and the holder may be running script code for as long as it likes.
bool waits_for_framework_lock(Thread& thread, Wait kind);

}  // namespace kiln::vm
