#pragma once

#include <optional>

#include "assembler/text/scope.hpp"

namespace kiln::assembler {

/// A sum of a number, scaled registers and labels.
struct Value {
    x86::Address sum;
    x86::Label subtracted;

    bool has_registers() const { return sum.base || sum.index; }
    bool is_number() const { return !has_registers() && !sum.label && !subtracted; }
    int64_t number() const { return sum.displacement; }
};

/// Reads C's integer operators, over numbers, characters, constants, labels and registers.
Value parse_expression(Lexer& lexer, Scope& scope);
int64_t parse_integer(Lexer& lexer, Scope& scope);

/// Takes a register, if one is next: `rax`, `st(1)`.
x86::Register accept_register(Lexer& lexer);

/// The bytes of a quoted string, with C's escapes.
std::string unquote(std::string_view quoted);

}  // namespace kiln::assembler
