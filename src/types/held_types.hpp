#pragma once

#include "types/field.hpp"
#include "types/method.hpp"

// Holding or passing a reference takes no knowledge of its class, whose assembly may be missing. These give `Object`
// for any class or array, and `UIntPtr` for any pointer, without loading what they name.

namespace kiln::types {

Type* held_type(Field* field);

/// The result keeps its own type. `method` must have a MethodDef.
const Signature& held_signature(Method* method);

}  // namespace kiln::types
