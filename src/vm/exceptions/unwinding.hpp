#pragma once

#include "interp/interpreter.hpp"
#include "vm/runtime.hpp"

// Two-pass exception handling: the first pass finds the handler, and the second unwinds to it. The innermost frame
// calls one of these when it finds an exception pending. Each runs the first pass if that has not run yet.

namespace kiln::vm {

/// See `ir::Services::unwind`.
ir::Landing unwind_compiled(Thread& thread);
/// See `interp::Host::unwind`.
ir::RegionId unwind_interpreted(Thread& thread, interp::Frame& frame);

}  // namespace kiln::vm
