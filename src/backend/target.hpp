#pragma once

// What each processor's folder supplies, beside the constructor of `Stubs`.

#include "backend/select/selection.hpp"

namespace kiln::backend {

namespace target {

const Convention& convention();
void select_instructions(Selection& selection);
CompiledCode emit_code(Selection& selection);

}  // namespace target

/// Runs every step of the backend.
CompiledCode compile_function(ir::Function& function, const Stubs& stubs, const Options& options);

}  // namespace kiln::backend
