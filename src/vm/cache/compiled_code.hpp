#pragma once

#include "vm/cache/code_cache.hpp"
#include "vm/tiering/code_map.hpp"

// Machine code in the cache.

namespace kiln::vm::cache {

/// Of a whole method, with the relocations that the backend listed.
void store_compiled(Runtime& runtime, const CompiledMethod& code, const backend::Relocations& relocations,
                    const ir::Function& function, const RecordingEnvironment& environment);

/// Installs the method's stored code, if it holds now, and that of the methods which it calls directly.
bool load_compiled(Thread& thread, Method* method);

}  // namespace kiln::vm::cache
