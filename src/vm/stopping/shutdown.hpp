#pragma once

#include "vm/runtime.hpp"

namespace kiln::vm {

/// Lets the program clean up (see `Ending`), then ends the runtime's threads and detaches the host's. Call it before
/// the heap is destroyed; it may be repeated. False if a thread is stuck in native code, or the caller is inside the
/// runtime. The runtime must then be leaked, since that thread may return to it.
bool shut_down(Runtime& runtime);

}  // namespace kiln::vm
