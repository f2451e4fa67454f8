#pragma once

#include <map>
#include <set>
#include <string>

#include "assembler/text/lexer.hpp"

namespace kiln::assembler {

/// The names that a text defines anywhere, which decide what an earlier use means.
struct Definitions {
    /// How often each is defined.
    std::map<std::string_view, int> labels;
    /// Other ways to write a label, in lower case. Empty where that is ambiguous.
    std::map<std::string, std::string_view> other_spellings;
    /// In lower case.
    std::set<std::string> constants;
};

Definitions find_definitions(std::string_view text, const Dialect& dialect);

/// The label that starts the statement, with or without a colon; null if there is none.
const Token* label_ahead(const Lexer& lexer, const Dialect& dialect);

}  // namespace kiln::assembler
