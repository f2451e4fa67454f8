#pragma once

#include "ir/builder.hpp"

namespace kiln::ir {

/// Returns a value that `inst` always equals, or else none, perhaps having made `inst` simpler, or a `nop` if it does
/// nothing. Rules look at a few definitions above `inst` and never at its place; what else they need, they emit.
Value fold(Builder& builder, Inst& inst);

/// The bits of an integer that may be set, judging by a few definitions above it.
uint64_t possible_bits(const Function& function, Value value, int depth = 3);

inline bool is_non_negative(const Function& function, Value value) {
    return possible_bits(function, value) <= static_cast<uint64_t>(max_of(function[value].type));
}

/// Whether the definition of an address shows that it passes `check_address`.
bool is_usable_address(const Function& function, Value value, int depth = 4);

}  // namespace kiln::ir
