#pragma once

#include "types/type.hpp"

// The rules of ECMA-335 that CoreCLR enforces when it loads a type. Both functions throw `TypeLoadError`. The
// framework is trusted, so that start-up pays nothing for them.

namespace kiln::types {

/// Checks inheritance, overrides and variance of the type's definition, once. It lays nothing out.
void validate_definition(Type* type);

/// Checks the arguments of a closed generic type.
void validate_instantiation(Type* type);

}  // namespace kiln::types
