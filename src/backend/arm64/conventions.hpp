#pragma once

#include "backend/emit/arg.hpp"

namespace kiln::backend::arm64 {

// clang-format off
enum : Register {
    x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, x16 = 16, x17, x18, x19, x28 = 28, fp, lr, sp,
    v0, v8 = v0 + 8, v30 = v0 + 30, v31,
    zr,  // encoded as `sp` is
};
// clang-format on

inline constexpr Register thread_register = x28;
inline constexpr Register callable_register = x9;

/// Never allocated: any one machine instruction's expansion, or any move, may use these, and v30 and v31. The assembler
/// itself uses only `address_scratch`, for what is out of an instruction's reach.
inline constexpr Register scratch = x16;
inline constexpr Register address_scratch = x17;

constexpr RegisterSet registers_from(Register first, unsigned count) {
    return ((RegisterSet{1} << count) - 1) << first;
}

inline constexpr size_t register_arguments = 8;  // of each bank

/// No vector register is among them: each function with a landing pad would have to save them all.
inline constexpr RegisterSet callee_saved = registers_from(x19, 9);
/// x18 belongs to the platform.
inline constexpr RegisterSet integer_registers = registers_from(x0, 16) | callee_saved;
inline constexpr RegisterSet vector_registers = registers_from(v0, 30);
/// C functions keep the low 64 bits of these.
inline constexpr RegisterSet floats_kept_by_c = registers_from(v8, 8);

inline constexpr Convention convention{
    .managed_abi = Abi::aarch64,
    .c_abi = Abi::aarch64,
    .registers = {{integer_registers, vector_registers}, callee_saved},
    .few_registers = {{registers_from(x0, 4) | bit(x19), registers_from(v0, 4)}, callee_saved},
    .thread = thread_register,
    .frame_pointer = fp,
    .stack_pointer = sp,
    .callable = callable_register,
    .c_function = x9,
    .integer_results = {x0, x1, x2, x3},
    .first_vector = v0,
};

using Thread = ThreadFields<thread_register>;

}  // namespace kiln::backend::arm64
