#pragma once

#include "corelib/natives.hpp"

namespace kiln::corelib {

/// Counts a block from `malloc` as the script's, and frees it when an embedded runtime ends. Ignores null.
void own_memory(Thread& thread, void* memory, size_t size);
void free_owned_memory(Thread& thread, void* memory);

}  // namespace kiln::corelib
