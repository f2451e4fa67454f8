#pragma once

#include "vm/runtime.hpp"

namespace kiln::corelib {

/// Makes the loader resolve references through `AssemblyLoadContext`s and their events from now on.
void install_load_contexts(vm::Runtime& runtime);

/// Of an `AssemblyLoadContext`. Throws if it has been unloaded.
types::LoadContext context_of(vm::Thread& thread, vm::Object* object);

/// Raises `AppDomain.AssemblyLoad` for each assembly that has not been announced yet.
void announce_new_assemblies(vm::Thread& thread);

}  // namespace kiln::corelib
