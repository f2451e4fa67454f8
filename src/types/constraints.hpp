#pragma once

#include <vector>

#include "types/type.hpp"

namespace kiln::types {

/// The types after `where T :`, with the owner's parameters replaced as `context` says.
std::vector<Type*> constraints_of(Type* parameter, const GenericContext& context);
/// Likewise, in terms of the owner's own parameters.
std::vector<Type*> constraints_of(Type* parameter);

/// The index of the first argument that violates its parameter's constraints, or -1. `context` includes `arguments`.
int find_constraint_violation(TypeList parameters, TypeList arguments, const GenericContext& context);

/// Whether it is a reference type, or a parameter constrained to be one.
bool is_known_reference(Type* type);

}  // namespace kiln::types
