#pragma once

#include "corelib/natives.hpp"

// No finalizer runs when an embedded runtime's program ends, so kiln releases the `SafeHandle`s that would leak.

namespace kiln::corelib {

enum class HandleOwner : uint8_t {
    none,       ///< Not a handle, or one whose resource is tracked in some other way.
    script,     ///< Its class is not the framework's, or it is a file that was opened by name.
    framework,  ///< See `must_finalize_at_end`.
};

/// Call only while no collection can run.
bool has_open_handles(vm::Runtime& runtime);

void release_handles(Thread& thread, HandleOwner owner);

}  // namespace kiln::corelib
