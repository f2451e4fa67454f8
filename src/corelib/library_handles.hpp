#pragma once

#include <vector>

#include "corelib/natives.hpp"

// The framework keeps state in OpenSSL, zlib, Brotli and the like, each piece behind a `SafeHandle`. No finalizer runs
// when a runtime ends, so a guest closes these itself.

namespace kiln::corelib {

/// Only while no collection can run.
std::vector<Object*> open_library_handles(vm::Runtime& runtime);

void close_library_handles(Thread& thread);

}  // namespace kiln::corelib
