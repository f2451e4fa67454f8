#pragma once

#include <vector>

#include "abi/scalar_placer.hpp"
#include "abi/signature.hpp"

namespace kiln::abi {

/// One part of a value: `size` bytes from `offset`, passed in the low end of a register or on the stack.
struct Piece {
    Location location;
    uint32_t offset = 0;
    uint32_t size = 0;
};

struct ValuePlacement {
    /// None for void. Win64 passes a variadic call's floating-point values twice, the floating piece first.
    std::vector<Piece> pieces;
    /// Passed by address: the one piece points to the caller's copy of an argument, or to space for the result.
    bool indirect = false;
};

struct Placement {
    ValuePlacement result;
    std::vector<ValuePlacement> parameters;
    uint32_t stack_bytes = 0;         ///< the outgoing area, before the stack pointer is aligned
    uint32_t floating_registers = 0;  ///< System V tells a variadic function this in al
};

/// Where the arguments and result of a call are passed. A pure function, with the same result on every host.
Placement place(const Signature& signature);

/// The pieces in the notation of the ABI's documents: `r9 xmm1`, `r3 sp+0`, `&x8`.
std::string describe(const ValuePlacement& value, Abi abi);

}  // namespace kiln::abi
