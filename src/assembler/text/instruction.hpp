#pragma once

#include "assembler/statement.hpp"
#include "assembler/text/scope.hpp"

namespace kiln::assembler {

/// Takes the prefix words that come next: `lock`, `rep`, `{evex}`.
void parse_prefixes(Lexer& lexer, Prefixes& prefixes);

/// Reads a mnemonic and its operands, up to the end of the statement.
Statement parse_instruction(Lexer& lexer, Scope& scope, const Prefixes& prefixes);

}  // namespace kiln::assembler
