#pragma once

#include "interp/code.hpp"

// Handlers go on to one another by tail calls, which C++ does not promise. CMakeLists.txt overrides the compiler flags
// that would prevent them, but some instrumentation cannot be switched off, and makes every one a real call.

namespace kiln::interp {

/// Whether this build's handlers leave their frames on the stack. Found by trying.
bool handlers_nest();

namespace handlers {

/// Does nothing, and returns to `drive`, which frees those frames.
const Instruction* unnest(const Instruction* ip, std::byte* base);

}  // namespace handlers

}  // namespace kiln::interp
