#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::debugger {

/// A C# expression. A type is a `name` or a `member`, perhaps within `array_type` and `nullable_type`.
struct Syntax {
    enum class Kind : uint8_t {
        number,              ///< `text` as written
        character,           ///< `text` is its UTF-8
        string,              ///< likewise
        name,                ///< also a keyword, such as `this` or `null`
        member,              ///< `text` of the operand
        conditional_access,  ///< the operand, unless that is null: then the whole chain is
        chain,               ///< the end of a chain that has a `conditional_access`
        call,                ///< of the first operand, with the others
        index,               ///< likewise
        creation,            ///< likewise, of a type
        unary,               ///< `text` is the operator
        binary,              ///< likewise
        assignment,          ///< `text` is the operator before the `=`, if any
        choice,              ///< `a ? b : c`
        cast,                ///< to the first operand, of the second
        type_test,           ///< `text` is `is` or `as`
        type_of,
        array_type,
        nullable_type,
    };

    Kind kind;
    std::string text = {};
    std::vector<Syntax> operands = {};
    std::vector<Syntax> type_arguments = {};
};

/// Throws an `Error` that says what is wrong, or is not supported.
Syntax parse_expression(std::string_view text);

}  // namespace kiln::debugger
