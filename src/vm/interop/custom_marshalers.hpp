#pragma once

#include "vm/interop/conversion.hpp"

// Conversions by an `ICustomMarshaler`. Null and the null pointer stand for each other, and never reach it.

namespace kiln::vm::marshal {

/// Finds the marshaler and gets its instance, which happens before the call even if the value is null.
void prepare_custom(Thread& thread, const Conversion& conversion);

void* custom_to_native(Thread& thread, const Conversion& conversion, Object* object);
Object* custom_to_managed(Thread& thread, const Conversion& conversion, void* native);
/// Drops any exception that the marshaler throws.
void clean_up_native(Thread& thread, const Conversion& conversion, void* native);
void clean_up_managed(Thread& thread, const Conversion& conversion, Object* object);

}  // namespace kiln::vm::marshal
