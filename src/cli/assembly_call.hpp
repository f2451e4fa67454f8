#pragma once

#include <kiln/assembler.hpp>

#include "cli/command.hpp"

// What `kiln asm` and `kiln bench` share, to assemble a function and call it with integers.

namespace kiln::cli {

/// The file that the argument names, standard input for `-`, or else the argument itself.
x86::Assembler assemble_from(const std::string& argument);

struct AssemblyCall {
    static constexpr size_t max_integers = 16;

    /// Declares `--call`, `--entry` and `--abi`.
    AssemblyCall(Arguments& arguments, const char* help);

    std::vector<int64_t> integers() const;
    Abi abi_for(const x86::Assembler& code) const;
    /// The code as a function of `count` integers.
    x86::DynamicFunction function_from(const x86::Assembler& code, size_t count) const;

    std::optional<std::vector<std::string>> words;  ///< Of `--call`.
    std::string entry;
    std::string abi;
};

}  // namespace kiln::cli
