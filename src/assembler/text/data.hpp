#pragma once

#include "assembler/text/scope.hpp"

namespace kiln::assembler {

/// Carries out the statement if it is a directive that adds or reserves data.
bool accept_data(Lexer& lexer, Scope& scope);

bool is_data_directive(std::string_view key, const Dialect& dialect);

void add_zeros(Program& program, int64_t count);

/// Reads the next part of a statement `count` times, as for `times` and `dup`.
void repeat(Lexer& lexer, int64_t count, const std::function<void()>& read);

}  // namespace kiln::assembler
