#pragma once

#include <kiln/unloading.hpp>

#include "vm/runtime.hpp"

namespace kiln::vm {

/// See `kiln::lingering_contexts`.
std::vector<LingeringContext> explain_lingering_contexts(Thread& thread);

}  // namespace kiln::vm
