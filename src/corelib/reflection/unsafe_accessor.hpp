#pragma once

#include "vm/stub_builder.hpp"

namespace kiln::corelib {

/// Writes the body of an `extern` method that is marked `[UnsafeAccessor]`.
void generate_unsafe_accessor(vm::StubBuilder& code);

}  // namespace kiln::corelib
