#pragma once

#include "cil/decoder.hpp"
#include "vm/calls/stub_builder.hpp"

namespace kiln::vm {

/// See `importer::Environment::late_bound`.
Method* make_late_bound(Runtime& runtime, Method* source, const cil::Instruction& instruction,
                        const types::Signature& signature);

/// Runs at such a method's first call, and again at the next if an assembly is missing.
void generate_late_bound(StubBuilder& il);

}  // namespace kiln::vm
