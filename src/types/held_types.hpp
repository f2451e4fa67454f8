#pragma once

#include "types/field.hpp"
#include "types/method.hpp"

// Field and parameter types, simplified so as to avoid loading. Storing or passing a reference does not require its
// class, whose assembly may be missing. So these return `Object` for any class or array, `UIntPtr` for any pointer,
// and `ref byte` for any byref.

namespace kiln::types {

/// The substitute for the next type of a signature, or null if the real type must be loaded.
Type* stand_in(Loader& loader, const metadata::BlobReader& reader);

Type* held_type(Field* field);

/// `method` must have a MethodDef.
const Signature& held_signature(Method* method, bool holds_result);

}  // namespace kiln::types
