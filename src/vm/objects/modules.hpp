#pragma once

#include <vector>

#include "vm/runtime.hpp"

namespace kiln::vm {

/// The `<Module>` types whose initialisers have yet to finish before a type or method is used: those of its own
/// assembly, its base classes' and its type arguments'.
std::vector<Type*> pending_modules(Runtime& runtime, Type* type);
std::vector<Type*> pending_modules(Runtime& runtime, Method* method);

/// Runs those, as `initialize_class` does.
void initialize_modules(Thread& thread, Type* type);
void initialize_modules(Thread& thread, Method* method);

/// The same, and then the class constructor.
void initialize_with_modules(Thread& thread, Type* type);

}  // namespace kiln::vm
