#pragma once

#include <optional>
#include <string_view>

#include "debugger/values/value.hpp"

// Arithmetic on primitives and enums, by the rules of C# in an unchecked context.

namespace kiln::debugger {

/// An integer type, `char` or an enum.
bool is_integral(const Type* type);
/// That, `float` or `double`.
bool is_numeric(const Type* type);

/// Extended by its sign, if it has one.
int64_t integer_of(const Value& value);

/// Whether C# converts the value without a cast. An integer literal converts to any type that holds it.
bool widens_to(const Value& value, const Type* type);
Value cast_number(Workspace& workspace, const Value& value, Type* type);

Value apply_to_number(Workspace& workspace, std::string_view op, const Value& operand);
Value apply_to_numbers(Workspace& workspace, std::string_view op, const Value& left, const Value& right);

}  // namespace kiln::debugger
