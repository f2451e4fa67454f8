#pragma once

#include <kiln/assembler.hpp>

#include "assembler/adapter.hpp"
#include "assembler/program.hpp"

namespace kiln::assembler {

/// Checks a program and publishes it as a function, behind a wrapper if it writes registers that its caller owns.
x86::detail::OwnedCode install(const Program& program, Abi abi, size_t stack_argument_bytes,
                               const x86::FunctionOptions& options);

struct Adapted {
    x86::detail::OwnedCode code;
    size_t adapter_size;  ///< The code starts with an adapter from the host's convention, unless this is 0.
};

Adapted install(const Program& program, const CallShape& shape, const x86::FunctionOptions& options);

}  // namespace kiln::assembler
