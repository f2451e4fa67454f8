#pragma once

#include "corelib/reflection/reflection.hpp"
#include "vm/calls/stub_builder.hpp"

// A `DynamicMethod` has no metadata: its `DynamicResolver` holds its CIL and the meaning of each token.

namespace kiln::corelib {

/// Reads a method signature from `SignatureHelper`. Any tokens in it are those of the method's module.
const types::Signature& read_dynamic_signature(Assembly& module, metadata::Bytes blob);

/// Writes a dynamic method's CIL as the body of a stub, whose owner is in the method's module.
void transcribe(vm::StubBuilder& code, Object* resolver);

}  // namespace kiln::corelib
