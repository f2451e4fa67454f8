#pragma once

#include "vm/runtime.hpp"

// Compiling again when a program changes phase, and calls that its profile showed to be cold become hot. See
// docs/internals/interpreter.md.

namespace kiln::vm {

/// Takes the thread's `cold_call`. If its function makes such calls at a high rate, retires that, so that the
/// interpreter adds the new phase to the profile. A safepoint.
void sample_cold_call(Thread& thread);

/// Whether new code for the method should count its cold calls.
bool may_change_phase(Method* method);

}  // namespace kiln::vm
