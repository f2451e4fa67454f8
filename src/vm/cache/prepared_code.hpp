#pragma once

#include "interp/code_image.hpp"
#include "vm/cache/code_cache.hpp"
#include "vm/tiering/method_state.hpp"

// The interpreter's code in the cache.

namespace kiln::vm::cache {

void store_prepared(CodeCache& cache, Method* method, const interp::CodeImage& image, const LoopState& loops,
                    const ir::Function& function, const RecordingEnvironment& environment);

/// Makes the code, and what `loops` says of it, in `memory`.
interp::Code* place_prepared(Entry& entry, LoopState& loops, Arena& memory);

}  // namespace kiln::vm::cache
