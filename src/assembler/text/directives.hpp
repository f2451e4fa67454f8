#pragma once

#include "assembler/text/scope.hpp"

namespace kiln::assembler {

/// Carries out the statement if it is a directive, in the spelling of NASM, MASM or GNU as.
bool accept_directive(Lexer& lexer, Scope& scope);

bool is_data_directive(std::string_view key);

}  // namespace kiln::assembler
