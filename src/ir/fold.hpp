#pragma once

#include "ir/builder.hpp"

namespace kiln::ir {

/// Peephole simplification. Returns an existing value that `inst` always equals, or else `no_value`; in that case it
/// may have simplified `inst` in place, to a `nop` if it does nothing. The rules look a few definitions up from `inst`,
/// never at its position, and emit any new instructions that they need through `builder`.
Value fold(Builder& builder, Inst& inst);

/// Known-bits analysis: the bits of an integer that may be set, judging by `depth` levels of its definition.
uint64_t possible_bits(const Function& function, Value value, int depth = 3);

inline bool is_non_negative(const Function& function, Value value) {
    return possible_bits(function, value) <= static_cast<uint64_t>(max_of(function[value].type));
}

/// Whether the definition of an address shows that it passes `check_address`.
bool is_usable_address(const Function& function, Value value, int depth = 4);

}  // namespace kiln::ir
