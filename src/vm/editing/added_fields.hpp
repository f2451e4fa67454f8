#pragma once

#include <cstddef>

#include "vm/runtime.hpp"

// A field that an edit has added has no place in its type's layout. Each of its values is in a box of its own: a static
// field has one, and the others have a weak table from objects, or from threads, to boxes.

namespace kiln::vm {

/// The address of any field but a literal, added or not. `object` is null for a static one, whose class this does not
/// initialise. For an added field it may run managed code.
std::byte* field_address(Thread& thread, Field* field, Object* object);

/// A static method that takes the object, or null, and returns a reference to an added field.
Method* added_field_accessor(Runtime& runtime, Field* field);

}  // namespace kiln::vm
