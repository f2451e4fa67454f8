#pragma once

#include <kiln/assembler.hpp>

#include "assembler/program.hpp"

namespace kiln::assembler {

/// Checks a program and publishes it as a function, behind a wrapper if it writes registers that its caller owns.
x86::detail::OwnedCode install(const Program& program, Abi abi, size_t stack_argument_bytes,
                               const x86::FunctionOptions& options);

}  // namespace kiln::assembler
