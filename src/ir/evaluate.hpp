#pragma once

#include <optional>

#include "ir/function.hpp"

namespace kiln::ir {

/// The result of a scalar operation on operands given as a constant holds them, where `from` is the type of the first.
/// Nothing if the operation would throw or fault, or is not arithmetic.
std::optional<int64_t> evaluate(const Inst& inst, Type from, int64_t a, int64_t b = 0, int64_t c = 0);

bool holds(Condition condition, Type type, int64_t a, int64_t b);

}  // namespace kiln::ir
