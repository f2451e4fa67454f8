#pragma once

#include <string_view>

#include "debugger/values/value.hpp"

namespace kiln::debugger {

/// The value of a numeric literal.
Value parse_number(Workspace& workspace, std::string_view text);

/// These take `actual` values. They do not include the operators that may skip an operand.
Value apply(Workspace& workspace, std::string_view op, const Value& operand);
Value apply(Workspace& workspace, std::string_view op, const Value& left, const Value& right);

/// Throws unless it is a `bool`.
bool truth_of(Workspace& workspace, const Value& value);

/// What `ToString` gives; empty for null.
std::string to_string(Workspace& workspace, const Value& value);

}  // namespace kiln::debugger
