#pragma once

#include <optional>

#include "assembler/text/scope.hpp"

namespace kiln::assembler {

/// A sum of a number, scaled registers and labels.
struct Value {
    x86::Address sum;
    x86::Label subtracted;
    bool is_import = false;  ///< The number is the address of a library's symbol, which the text did not declare.

    bool has_registers() const { return sum.base || sum.index; }
    bool is_number() const { return !has_registers() && !sum.label && !subtracted; }
    int64_t number() const { return sum.displacement; }
};

/// Reads C's integer operators, over numbers, characters, constants, labels and registers.
/// In the operand of a call, a name that the text does not define is looked up in the loaded libraries.
Value parse_expression(Lexer& lexer, Scope& scope, bool is_called = false);
int64_t parse_integer(Lexer& lexer, Scope& scope);

/// Takes a register, if one is next: `rax`, `st(1)`.
x86::Register accept_register(Lexer& lexer);

/// The bytes of a quoted string, with C's escapes if the dialect has them.
std::string unquote(std::string_view quoted, const Dialect& dialect);

}  // namespace kiln::assembler
