#pragma once

// The instruction set. `to`, `a` and `b` are operands unless a comment says otherwise, and `immediate` makes `b` the
// value itself. Every handler reads its operands before it writes `to`, and writes nothing if it throws.

#include <kiln/abi.hpp>

#include "interp/code.hpp"

namespace kiln::interp::handlers {

using Ip = const Instruction*;

// arithmetic.cpp

Handler unary(const ir::Inst& inst, ir::Type operand);
Handler binary(const ir::Inst& inst, bool immediate);
Handler fused_multiply_add(ir::Type type);  // c is an operand
Handler select(ir::Type type);              // c is an operand
Handler move(ir::Type type);
Ip constant(Ip ip, std::byte* base);  // wide

// control.cpp. Targets are in bytes from the instruction.

Handler compare(ir::Condition condition, ir::Type type, bool immediate);
Handler branch(ir::Condition condition, ir::Type type, bool immediate);  // to `to`, or else to `c`
Ip jump(Ip ip, std::byte* base);                                         // to `to`
Ip jump_table(Ip ip, std::byte* base);                                   // wide: JumpTable*
Handler ret(size_t count);                                               // of a, b, c and to
Ip unreachable(Ip ip, std::byte* base);
Ip check_address(Ip ip, std::byte* base);
Ip check_element(Ip ip, std::byte* base);  // the null check of array a, and the bounds check of index b
Handler check_bounds(ir::Type type);
Ip trap_if(Ip ip, std::byte* base);  // c: Trap

// memory.cpp

/// Whether plain loads acquire and plain stores release.
inline constexpr bool strongly_ordered = host_abi == Abi::sysv || host_abi == Abi::win64;

enum class Mode : uint8_t {
    frame,           // base + c
    offset,          // a + c
    checked_offset,  // the same, after `check_address`
    index,           // a + b * the size of the access + c, where b is an unsigned 32-bit number
    signed_index,    // the same with a signed one
    element,         // `index`, after `check_element`
};

Handler load(ir::Access access, Mode mode);
Handler store(ir::Access access, Mode mode);   // of `to`; with the barrier if it is a `ref`
Ip frame_address(Ip ip, std::byte* base);      // base + c
Handler scaled_address(ir::Op extension);      // a + b * c, where b goes through zext32, sext32 or nop
Handler copy(const ir::Layout& layout);        // c bytes from b to a
Ip zero(Ip ip, std::byte* base);               // c bytes at a
Handler copy_frame(uint32_t size);             // c bytes from base + a to base + to
Handler zero_frame(uint32_t size);             // c bytes at base + to
Handler atomic(ir::Op op, ir::Access access);  // c is an operand
Handler fence(bool full);

// vector.cpp

Ip vector(Ip ip, std::byte* base);  // wide: VectorSite*

// services.cpp

Ip allocate(Ip ip, std::byte* base);
Ip allocate_array(Ip ip, std::byte* base);
Ip lookup(Ip ip, std::byte* base);
Ip initialize(Ip ip, std::byte* base);  // wide: the address of the flag
Ip poll(Ip ip, std::byte* base);
Ip loop_entry(Ip ip, std::byte* base);      // c: a Counter
Ip mark(Ip ip, std::byte* base);            // c: Mark
Ip observe(Ip ip, std::byte* base);         // wide: Observations*
Ip stack_allocate(Ip ip, std::byte* base);  // c: whether to zero

// calls.cpp and native_calls.cpp. The target is a, the results go to the words from `to`, and wide is a CallSite*.

Ip call(Ip ip, std::byte* base);
Ip tail_call(Ip ip, std::byte* base);  // there is also room for the arguments after the `max_results` words at `to`
Handler native_call(ir::Op op);
/// Calls `a`, a leaf without arguments or result. No frames come between, so it can wipe all that later calls will use.
const Instruction* call_bare_leaf(const Instruction* ip, std::byte* base);

/// Fills in the members that a call to a C function needs.
void prepare_native_call(CallSite& site, ir::Op op);

}  // namespace kiln::interp::handlers
