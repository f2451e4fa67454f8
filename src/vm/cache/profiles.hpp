#pragma once

#include "vm/cache/code_cache.hpp"

// A method that runs from cached machine code is never interpreted, so whatever inlines it later needs the old profile.

namespace kiln::vm::cache {

/// Does nothing if the method has hardly run.
void store_profile(CodeCache& cache, Method* method, const interp::Code& code);

/// The stored profile, if it has seen more calls than this.
std::optional<ir::Profile> stored_profile(Thread& thread, Method* method, uint32_t calls);

}  // namespace kiln::vm::cache
