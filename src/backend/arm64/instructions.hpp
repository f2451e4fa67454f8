#pragma once

// The AArch64 opcodes: a `Macro`, or an `Idiom`.

#include "backend/arm64/conventions.hpp"

namespace kiln::backend::arm64 {

// clang-format off
/// In the processor's order, so that the lowest bit negates. The last four test a register instead of the flags; a
/// `branch` or `trap` then has it as an operand, followed by the number of the bit.
enum class Cc : uint8_t {
    eq, ne, hs, lo, mi, pl, vs, vc, hi, ls, ge, lt, gt, le,
    zero = 16, not_zero, bit_clear, bit_set,
};
// clang-format on

constexpr Cc negate(Cc condition) { return static_cast<Cc>(static_cast<uint8_t>(condition) ^ 1); }

/// After a comparison of integers.
constexpr Cc flags_for(ir::Condition condition) {
    using enum Cc;
    constexpr Cc conditions[] = {eq, ne, lt, le, gt, ge, lo, ls, hi, hs};
    return conditions[static_cast<size_t>(condition)];
}

/// Each lists its visible operands, as a `Macro` does.
enum class Idiom : uint16_t {
    /// One instruction. i is its encoding with zero in the register fields, which the operands fill in the order Rd,
    /// Rn, Rm, Ra. An immediate operand is the field's own value.
    word,
    move,           // result, value; nothing if they share a register
    address,        // result, memory
    load,           // result, memory; i is 1 to extend the sign
    store,          // memory, value
    load_acquire,   // result, memory at a register alone; i is 1 if that may be misaligned
    store_release,  // memory likewise, value; i likewise
    atomic,         // result, memory likewise, value, perhaps the expected one; i is the Op
    copy,           // to, from; i bytes
    zero,           // to; i bytes
    select_bits,    // result, mask, bits where it is set, bits where it is clear
};

}  // namespace kiln::backend::arm64
