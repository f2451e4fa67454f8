#pragma once

#include <functional>

#include "types/assembly.hpp"

// One assembly of a loader may stand for types that are made only when they are asked for, as if it forwarded them.

namespace kiln::types {

/// Gives null if there is no such type. Any thread may call it, with no lock held.
using TypeSupplier = std::function<Type*(std::string_view name_space, std::string_view name)>;

/// Call it at most once for a loader.
void supply_on_demand(Assembly& assembly, TypeSupplier supplier);

/// For a name that the assembly's image lacks.
Type* find_on_demand(Assembly& assembly, std::string_view name_space, std::string_view name);

}  // namespace kiln::types
