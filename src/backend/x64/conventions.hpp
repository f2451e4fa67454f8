#pragma once

#include <cstddef>

#include "abi/scalar_placer.hpp"
#include "backend/x64/encode/assembler.hpp"
#include "ir/execution.hpp"

namespace kiln::backend::x64 {

inline constexpr Register thread_register = r15;
inline constexpr Register callable_register = rax;
/// Never allocated: any one machine instruction's expansion, or any move, may use it.
inline constexpr Register scratch_vector = xmm15;

inline constexpr size_t float_arguments = 8;

inline constexpr RegisterSet callee_saved = bit(rbx) | bit(r12) | bit(r13) | bit(r14);
inline constexpr RegisterSet integer_registers = 0xFFFF & ~(bit(rsp) | bit(rbp) | bit(thread_register));
inline constexpr RegisterSet vector_registers = RegisterSet{0x7FFF} << xmm0;

inline constexpr Convention convention{
    .managed_abi = abi::managed_abi,
    .c_abi = host_abi,
    .registers = {{integer_registers, vector_registers}, callee_saved},
    .few_registers = {{bit(rax) | bit(rcx) | bit(rdx) | bit(rbx) | bit(rsi), RegisterSet{0xF} << xmm0}, callee_saved},
    .thread = thread_register,
    .frame_pointer = rbp,
    .stack_pointer = rsp,
    .callable = callable_register,
    .c_function = r11,
    .integer_results = {rax, rdx, rcx, r8},
    .first_vector = xmm0,
};

inline constexpr bool is_win64 = host_abi == Abi::win64;

/// The register of an integer argument of a C function.
constexpr Register c_argument(size_t position) {
    return is_win64 ? abi::ScalarPlacer::win64_integers[position] : abi::ScalarPlacer::sysv_integers[position];
}

/// What a C function may overwrite above its return address.
inline constexpr int64_t home_space = abi::ScalarPlacer(host_abi).stack_bytes();

/// Before a call of the runtime. Win64 has it save rsi and rdi on the stack, where the collector would take what
/// managed code has left in them for references.
inline void clear_dead_registers(Assembler& a) {
    if (!is_win64) return;
    for (const Register dead : {rsi, rdi}) a.emit(Mnemonic::xor_, reg(dead, 4), reg(dead, 4));
}

using Thread = ThreadFields<thread_register>;

}  // namespace kiln::backend::x64
