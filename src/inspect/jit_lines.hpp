#pragma once

#include <kiln/disassembler.hpp>
#include <kiln/inspect.hpp>

#include "vm/tiering/listing.hpp"

namespace kiln::inspect {

/// Disassembles compiled code, with a name for all that it refers to. `process` names C functions.
std::vector<Compilation::Line> lines_of(const vm::MachineCode& code, const x86::ProcessSymbols& process);

}  // namespace kiln::inspect
