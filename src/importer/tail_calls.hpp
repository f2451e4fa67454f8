#pragma once

#include "importer/emitter.hpp"

namespace kiln::importer {

/// A struct argument that is passed by address, before the memory for it has been chosen.
struct StructArgument {
    uint32_t operand;
    Item item;
};

/// Ends the function with a call that takes no further stack. `operands` starts with the `Callable`.
void emit_tail_call(Emitter& e, const ir::Signature& signature, std::span<Value> operands,
                    std::span<StructArgument> structs);

}  // namespace kiln::importer
