#pragma once

#include "vm/runtime.hpp"

namespace kiln::corelib {

/// From now on the loader asks `AssemblyLoadContext`s, and their events, what a reference means.
void install_load_contexts(vm::Runtime& runtime);

}  // namespace kiln::corelib
