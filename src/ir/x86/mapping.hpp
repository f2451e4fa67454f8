#pragma once

// Which x86 instruction each portable vector operation is, in both directions.

#include "ir/vector_builder.hpp"
#include "ir/x86/instructions.hpp"

namespace kiln::ir::x86 {

struct Selected {
    Instruction instruction;
    uint8_t immediate;
};

/// The instruction for an `Op::vector`. It is `none` for `low_part` and `pad_undefined`, which only rename a register.
Selected select(const Inst& inst);

/// Emits an instruction, as the portable operation that it equals if there is one. Folding and value numbering then
/// treat `Sse2.Add(a, b)` and `a + b` alike.
Value emit(Builder& builder, Instruction instruction, Type result, std::span<const Value> operands,
           uint8_t immediate = 0);

/// The same, giving a vector of the builder's width.
inline Value emit(const VectorBuilder& vectors, Instruction instruction, std::initializer_list<Value> operands,
                  uint8_t immediate = 0) {
    return emit(vectors.build, instruction, vectors.type, std::span(operands.begin(), operands.size()), immediate);
}

}  // namespace kiln::ir::x86
