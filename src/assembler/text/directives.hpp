#pragma once

#include "assembler/text/scope.hpp"

namespace kiln::assembler {

/// Carries out the statement if it is a directive about names or alignment, in the spelling of NASM, MASM or GNU as.
bool accept_directive(Lexer& lexer, Scope& scope);

}  // namespace kiln::assembler
