#pragma once

#include <vector>

#include "vm/runtime.hpp"

namespace kiln::vm {

/// The `<Module>` types whose initialisers must still finish before a type or method is used: those of its own
/// assembly, and of the assemblies of its base classes and type arguments.
std::vector<Type*> pending_modules(Runtime& runtime, Type* type);
std::vector<Type*> pending_modules(Runtime& runtime, Method* method);

/// Runs the pending module initialisers, as `initialize_class` runs a class constructor.
void initialize_modules(Thread& thread, Type* type);
void initialize_modules(Thread& thread, Method* method);

/// Runs the pending module initialisers, and then the class constructor.
void initialize_with_modules(Thread& thread, Type* type);

}  // namespace kiln::vm
