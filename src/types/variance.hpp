#pragma once

#include "types/type.hpp"

namespace kiln::types {

/// Whether a definition's virtual methods and base interfaces use `out` parameters only for output and `in` parameters
/// only for input (ECMA-335 II.9.7). Of the types that they name, only generic definitions are loaded.
bool respects_variance(Type* definition);

}  // namespace kiln::types
