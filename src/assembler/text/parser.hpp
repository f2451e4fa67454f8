#pragma once

#include <kiln/abi.hpp>

#include "assembler/text/scope.hpp"

namespace kiln::assembler {

/// As `Assembler::implied_abi` and `Assembler::notes` give them.
struct TextFacts {
    std::optional<Abi> abi;
    std::vector<std::string> notes;
};

/// Appends Intel-syntax text to a program. Throws `Error` with the line, column and cause, and then changes nothing.
TextFacts parse(std::string_view text, Program& program, Constants& constants);

}  // namespace kiln::assembler
