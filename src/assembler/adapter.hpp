#pragma once

#include <kiln/assembler.hpp>

namespace kiln::assembler {

/// A signature that is known only at run time.
struct CallShape {
    Abi abi;
    x86::ValueShape result;
    std::span<const x86::ValueShape> parameters;

    /// At least the bytes of arguments that a caller leaves on the stack; exact if all are scalars.
    size_t stack_argument_bytes() const;
};

/// Code that is called in the host's convention, and goes on to the function that follows it. Empty if that is the
/// function's convention too. Without `needs_frame`, the function must not touch the stack.
std::vector<uint8_t> adapter_from_host(const CallShape& shape, bool needs_frame, size_t function_alignment);

}  // namespace kiln::assembler
