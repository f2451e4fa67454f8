#pragma once

#include <compare>
#include <cstddef>

#include "ir/ops.hpp"

namespace kiln::ir {

/// Everything that determines what one `Op::vector` instruction computes.
struct VectorOperation {
    static constexpr size_t max_operands = 3;

    auto operator<=>(const VectorOperation&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm

    int64_t op;  // `Inst::imm`
    uint8_t immediate;
    Type result;
    Type operands[max_operands + 1] = {};  // up to the first `none`
};

/// Performs one such operation on values in memory. The result may overlap the operands.
using VectorRoutine = void (*)(void* result, const void* a, const void* b, const void* c);

}  // namespace kiln::ir
