#pragma once

#include "interp/code.hpp"

// Threaded dispatch relies on tail calls between handlers, which C++ does not guarantee. CMakeLists.txt overrides the
// compiler flags that would prevent them, but some instrumentation cannot be switched off, and makes each a real call.

namespace kiln::interp {

/// Whether handlers in this build use real calls, and so pile up stack frames. Detected by experiment.
bool handlers_nest();

namespace handlers {

/// A handler that only returns to `drive`, which pops the piled-up frames.
const Instruction* unnest(const Instruction* ip, std::byte* base);

}  // namespace handlers

}  // namespace kiln::interp
