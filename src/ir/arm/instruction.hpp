#pragma once

// An `Op::vector` of `VectorOp::arm` is one AArch64 instruction, given as its encoding. The
// `System.Runtime.Intrinsics.Arm` classes are made of these.

#include <cstdint>
#include <span>

#include "ir/builder.hpp"
#include "ir/vector_ops.hpp"

namespace kiln::ir::arm {

struct Instruction {
    /// The register fields are zero. The result goes in Rd, and the operands in Rn, Rm and Ra.
    uint32_t word;
    /// The first operand takes no field: it is what Rd holds beforehand.
    bool is_tied = false;

    static constexpr Instruction of(int64_t imm) {
        return {static_cast<uint32_t>(static_cast<uint64_t>(imm) >> 32), VectorOpcode(imm).detail() != 0};
    }
    constexpr int64_t imm() const {
        return static_cast<int64_t>(uint64_t{word} << 32 | VectorOpcode(VectorOp::arm, is_tied ? 1U : 0U).bits);
    }
};

inline Value emit(Builder& builder, Instruction instruction, std::span<const Value> operands,
                  Type result = Type::v128) {
    Inst inst{.op = Op::vector, .type = result, .imm = instruction.imm()};
    builder.function.set_operands(inst, operands);
    return builder.append(inst);
}

}  // namespace kiln::ir::arm
