#pragma once

#include "vm/native.hpp"

namespace kiln::corelib {

/// The natives of .NET 10's CoreLib. Immutable, and shared by all runtimes.
const vm::Library& library();

}  // namespace kiln::corelib
