#pragma once

#include "vm/runtime.hpp"
#include "vm/tiering/code_map.hpp"

// Most methods that are worth compiling never repay much inlining. So a method's first machine code has little, and
// counts the calls that it makes. See docs/internals/interpreter.md.

namespace kiln::vm {

/// Whether the method's next machine code should be quick code.
bool starts_with_quick_code(Runtime& runtime, Method* method, const interp::Code& code);

/// For the poll of a prologue that has taken `cold_calls_left` below zero: makes its function the thread's `cold_call`.
void note_counted_entry(Thread& thread);

/// Takes a sample of quick code's counted calls. After enough, the method goes back to the interpreter, which adds to
/// its profile and then has it optimised in full. Frames that are running finish as they are.
void sample_quick_code(Runtime& runtime, CompiledMethod& code);

}  // namespace kiln::vm
