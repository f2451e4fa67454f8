#pragma once

#include "opt/analysis/alias.hpp"

// A side exit is a branch on a flag, to a block that leaves the function; see docs/internals/debugger.md.

namespace kiln::opt {

/// Of a loop that only computes. A profile says at most 100, even of a loop that has never ended.
inline constexpr float least_iterations_with_exit = 50;

inline bool ends_in_exit(const Function& function, BlockId block) {
    const Inst& last = function.terminator(block);
    return last.op == Op::branch && is_exit_flag(function[last.a()]);
}

/// Of a block that `ends_in_exit`: whether the exit is wanted only if it costs next to nothing.
inline bool is_optional_exit(const Function& function, BlockId block) {
    return function[function.terminator(block).a()].access() == Access::u8;
}

void remove_exit(Function& function, BlockId block);

}  // namespace kiln::opt
