#pragma once

#include "vm/runtime.hpp"

namespace kiln::debugger {

/// Whether the debugger may call a method unasked, just to show a value. Of the program's methods, that is one with no
/// loop, which stores only to its locals and calls only such methods. Of the framework's, it is one that is known to
/// compute or format a value, or to read a collection.
bool is_harmless(vm::Method* method);

}  // namespace kiln::debugger
