#pragma once

#include "vm/runtime.hpp"

namespace kiln::vm {

/// Lets the program clean up (see `Ending`), then ends the runtime's threads and forgets the host's. It must come
/// before the heap is destroyed, and may be repeated. False if a thread is stuck in native code, or the caller is
/// inside the runtime. The runtime must then be left to leak, since that thread may come back.
bool shut_down(Runtime& runtime);

}  // namespace kiln::vm
