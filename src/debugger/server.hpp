#pragma once

#include "os/thread.hpp"
#include "vm/runtime.hpp"

namespace kiln::debugger {

/// Lets clients attach to a runtime, one at a time, until it shuts down. Call it before any thread has entered.
void listen(vm::Runtime& runtime);

/// Waits until a client has attached and set its breakpoints, or has left again. False if none has come by the
/// deadline.
bool wait_for_client(vm::Runtime& runtime, Deadline deadline);

}  // namespace kiln::debugger
