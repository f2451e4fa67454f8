#pragma once

#include "assembler/text/scope.hpp"

namespace kiln::assembler {

/// Appends Intel-syntax text to a program. Throws `Error` with the line, column and cause, and then changes nothing.
void parse(std::string_view text, Program& program, Constants& constants);

}  // namespace kiln::assembler
