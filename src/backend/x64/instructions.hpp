#pragma once

// The x64 opcodes: a `Mnemonic`, whose operands are encoded in order, a `Macro`, or an `Idiom`.

#include "backend/x64/conventions.hpp"

namespace kiln::backend::x64 {

/// The pseudo-instructions that only x64 has. Each lists its visible operands, as a `Macro` does.
enum class Idiom : uint16_t {
    add = 0x9000,   // result, a, b
    set,            // result, from the condition
    select,         // tied result, value to take on the condition
    divide,         // divisor; i is 1 if signed
    fma,            // result, addend, a, b; i has the two Mnemonics
    float_to_int,   // result, value
    float_to_uint,  // result, value
    uint_to_float,  // result, t, value
    widen,          // result, vector
    move_vector,    // to, from, through the scratch register
    fence,          //
    locked,         // memory, register; i is the Mnemonic
};

/// After a comparison of integers.
constexpr Cc flags_for(ir::Condition condition) {
    constexpr Cc conditions[] = {Cc::e, Cc::ne, Cc::l, Cc::le, Cc::g, Cc::ge, Cc::b, Cc::be, Cc::a, Cc::ae};
    return conditions[static_cast<size_t>(condition)];
}

}  // namespace kiln::backend::x64
