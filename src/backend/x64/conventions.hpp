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

inline constexpr Register integer_results[ir::max_results] = {rax, rdx, rcx, r8};
inline constexpr size_t float_arguments = 8;

inline constexpr RegisterSet callee_saved = bit(rbx) | bit(r12) | bit(r13) | bit(r14);
inline constexpr RegisterSet integer_registers = 0xFFFF & ~(bit(rsp) | bit(rbp) | bit(thread_register));
inline constexpr RegisterSet vector_registers = RegisterSet{0x7FFF} << xmm0;
inline constexpr RegisterSet caller_saved = (integer_registers | vector_registers) & ~callee_saved;

inline constexpr RegisterFile all_registers{{integer_registers, vector_registers}, callee_saved};
inline constexpr RegisterFile few_registers{
    {bit(rax) | bit(rcx) | bit(rdx) | bit(rbx) | bit(rsi), RegisterSet{0xF} << xmm0}, callee_saved};

/// From the frame pointer to the first argument on the stack.
inline constexpr int32_t incoming_offset = 16;

/// The fields of `ThreadState`.
namespace thread {
constexpr Arg field(size_t offset) { return at(thread_register, static_cast<int64_t>(offset)); }
inline constexpr Arg limit = field(offsetof(ir::ThreadState, limit));
inline constexpr Arg allocation_next = field(offsetof(ir::ThreadState, allocation.next));
inline constexpr Arg allocation_limit = field(offsetof(ir::ThreadState, allocation.limit));
inline constexpr Arg pending = field(offsetof(ir::ThreadState, pending));
inline constexpr Arg exit_frame = field(offsetof(ir::ThreadState, exit.frame));
inline constexpr Arg exit_stack = field(offsetof(ir::ThreadState, exit.stack));
inline constexpr Arg stopped_stack = field(offsetof(ir::ThreadState, stopped_stack));
inline constexpr Arg pass_low = field(offsetof(ir::ThreadState, poll_pass.low));
inline constexpr Arg pass_high = field(offsetof(ir::ThreadState, poll_pass.high));
inline constexpr Arg pass_count = field(offsetof(ir::ThreadState, poll_pass.count));
}  // namespace thread

template <class T>
Arg address_of(T* pointer) {
    return imm(reinterpret_cast<int64_t>(pointer));
}

}  // namespace kiln::backend::x64
