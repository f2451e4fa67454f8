#pragma once

// The integer instructions that make up nearly all compiled code, encoded in a quarter of Xbyak's time. Each function
// writes one instruction at `out` and returns its end. A reference to the data gets a displacement of zero.

#include "backend/x64/encode/assembler.hpp"

namespace kiln::backend::x64 {

/// Null if the instruction is not among them.
uint8_t* encode_common(uint8_t* out, Mnemonic mnemonic, const Arg& a, const Arg& b);

uint8_t* encode_set_if(uint8_t* out, Cc condition, const Arg& byte);
uint8_t* encode_move_if(uint8_t* out, Cc condition, const Arg& to, const Arg& from);

}  // namespace kiln::backend::x64
