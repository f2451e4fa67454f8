#pragma once

// The x64 machine instructions, as instruction selection passes them to the emitter. An opcode is either a `Mnemonic`,
// whose operands are encoded in order, or a `Macro`: a pseudo-instruction that the emitter expands.

#include "backend/x64/stubs.hpp"

namespace kiln::backend::x64 {

constexpr uint8_t size_of(ir::Type type) { return static_cast<uint8_t>(ir::size_of(ir::access_of(type))); }

/// `Operand::form`. The memory forms keep their displacement in `immediate`, and may be followed by an `index`.
enum class Form : uint8_t {
    value,      // a register, or its home
    hidden,     // for the allocator only
    immediate,  //
    based,      // memory at a register, or at the displacement alone
    slot,       // memory in the slot whose number is in `vreg`
    thread,     // memory in the ThreadState
    incoming,   // memory among this function's stack arguments
    outgoing,   // memory among those of its calls
    index,      // `size` is the scale
};

/// Each lists its visible operands; "t" is a temporary, and "i" the instruction's immediate.
enum class Macro : uint16_t {
    nothing = 0x8000,  // only constrains the allocator
    // Control.
    jump,
    branch,      // on the condition
    jump_table,  // t, index
    ret,
    unreachable,
    trap,  // i is the Trap, raised on the condition
    // Arithmetic.
    add,            // result, a, b
    set,            // result, from the condition
    select,         // tied result, value to take on the condition
    divide,         // divisor; i is 1 if signed
    fma,            // result, addend, a, b; i has the two Mnemonics
    float_to_int,   // result, value
    float_to_uint,  // result, value
    uint_to_float,  // result, t, value
    widen,          // result, vector
    // Memory.
    barrier,         // t, address
    copy_loop,       // t, to, from; i bytes
    zero_loop,       // t, to; i bytes
    move_vector,     // to, from, through the scratch register
    fence,           //
    locked,          // memory, register; i is the Mnemonic
    stack_allocate,  // result, t, size; i is 1 to zero
    // The runtime.
    poll,            //
    allocate,        // result, t; i is the type
    allocate_array,  // result, t, length; i is the type
    call_service,    // result, first, second; i is the Service
    lookup,          // result, key, type; i is the bucket
    initialize,      // flag; i is the type
    // Calls: the target is in rax or r11, unless i is its address.
    call,
    call_self,
    tail_call,
    call_leaf,
    call_runtime,
    call_native,  // the condition is the number of vector arguments
};

/// What the frame must hold, beside the allocator's spills.
struct FrameNeeds {
    std::span<bool> used_slots;
    uint32_t outgoing_bytes = 0;
    bool makes_managed_calls = false;
    bool saves_all_registers = false;
    bool allocates_stack = false;
    bool has_pads = false;
    bool uses_ymm = false;
};

struct Selection {
    ir::Function& function;
    const target::Stubs& stubs;
    const Options& options;
    MachineFunction machine;
    std::span<uint32_t> block_indices;
    FrameNeeds frame;
};

void select_instructions(Selection& selection);
CompiledCode emit_code(Selection& selection);

}  // namespace kiln::backend::x64
