#pragma once

#include <string>
#include <string_view>

#include "debugger/expressions/scope.hpp"

namespace kiln::debugger {

/// A value on one line, as C# debuggers show it. Runs only harmless code, and does not throw for a failure in that.
std::string display(Workspace& workspace, const Value& value);

/// "int", "int?", or "object {string}" for a variable that holds something of another type.
std::string display_type(Workspace& workspace, const Value& value);

/// Replaces each `{expression}` with its value, or with what went wrong. `,nq` after one leaves out a string's quotes.
std::string interpolate(Workspace& workspace, const Scope& scope, std::string_view text, bool quotes_strings);

/// Whether it is, or derives from, one of the framework's collections, which can be counted and listed harmlessly.
bool is_framework_collection(Type* type);

/// Whether its one line says all.
bool is_simple(const Type* type);

}  // namespace kiln::debugger
