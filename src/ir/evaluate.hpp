#pragma once

#include <optional>

#include "ir/function.hpp"

namespace kiln::ir {

/// Constant-folds a scalar operation. Operands and result are bits as `Op::constant` holds them, and `from` is the type
/// of the first operand. Gives nothing if the operation would throw or fault, or is not a `scalar_op`.
std::optional<int64_t> evaluate(const Inst& inst, Type from, int64_t a, int64_t b = 0, int64_t c = 0);

bool holds(Condition condition, Type type, int64_t a, int64_t b);

}  // namespace kiln::ir
