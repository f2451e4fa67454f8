#pragma once

#include "vm/runtime.hpp"

// `IDynamicInterfaceCastable`: an object that decides for itself which further interfaces it implements.

namespace kiln::vm {

/// Whether the non-null object passes `isinst type`. May run managed code. If `must_pass`, throws instead of
/// returning false.
bool is_instance_of(Thread& thread, Object* object, Type* type, bool must_pass = false);

/// The target of a call of `declaration`, which the class does not implement, on an object that claims its interface.
/// Null if the class is not dynamically castable.
Method* dynamic_target(Runtime& runtime, Type* type, Method* declaration);

}  // namespace kiln::vm
