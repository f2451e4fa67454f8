#pragma once

#include "interp/interpreter.hpp"
#include "vm/runtime.hpp"

// The two passes of an exception. Each of these is called by the innermost frame when it finds one pending, and runs
// the first pass unless that has been done.

namespace kiln::vm {

/// See `ir::Services::unwind`.
ir::Landing unwind_compiled(Thread& thread);
/// See `interp::Host::unwind`.
ir::RegionId unwind_interpreted(Thread& thread, interp::Frame& frame);

}  // namespace kiln::vm
