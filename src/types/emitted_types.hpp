#pragma once

#include "types/type.hpp"

namespace kiln::types {

/// Loads all that CoreCLR does when `TypeBuilder.CreateType` is called, and makes the checks that it makes, including
/// those that a type from a file is spared until it is used. Throws `TypeLoadError`.
void load_emitted_type(Type* type);

}  // namespace kiln::types
