#pragma once

#include "debugger/expressions/scope.hpp"

namespace kiln::debugger {

/// Evaluates by the values' actual types, so no member needs a cast, and none is private.
Value evaluate(Workspace& workspace, const Scope& scope, const Syntax& expression);

/// Assigns to what `target` names, converting the value implicitly.
void assign(Workspace& workspace, const Scope& scope, const Syntax& target, const Value& value);

}  // namespace kiln::debugger
