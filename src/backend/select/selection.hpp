#pragma once

// The machine instructions, as instruction selection passes them to the emitter. An opcode is either the target's own
// or a `Macro`: a pseudo-instruction that every target has, and that the emitter expands.

#include <kiln/abi.hpp>

#include "backend/machine.hpp"
#include "backend/stubs.hpp"

namespace kiln::backend {

constexpr uint8_t size_of(ir::Type type) { return static_cast<uint8_t>(ir::size_of(ir::access_of(type))); }

/// What a target uses its registers for.
struct Convention {
    Abi managed_abi;  // places the arguments of managed calls
    Abi c_abi;
    RegisterFile registers;
    RegisterFile few_registers;
    Register thread;
    Register frame_pointer;
    Register stack_pointer;
    Register callable;    // in an indirect call
    Register c_function;  // the target of a call to C
    Register integer_results[ir::max_results];
    Register first_vector;

    RegisterSet caller_saved() const {
        return (registers.allocatable[0] | registers.allocatable[1]) & ~registers.callee_saved;
    }
};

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
    index,      // `size` is the scale, and `immediate` the `Extension`
};

/// How an index register is widened to 64 bits.
enum class Extension : uint8_t { none, zero32, sign32 };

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
    // Memory.
    barrier,         // t, address
    copy_loop,       // t, to, from; i bytes
    zero_loop,       // t, to; i bytes
    stack_allocate,  // result, t, size; i is 1 to zero
    // The runtime.
    poll,            //
    allocate,        // result, t, size; i is the type
    allocate_array,  // result, t, length; i is the type
    call_service,    // result, first, second; i is the Service
    lookup,          // result, key, type; i is the bucket
    initialize,      // flag; i is the type
    // Calls: the target is in the register that the convention names, unless i is its address.
    call,
    call_self,
    call_cold,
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
    bool uses_v256 = false;
};

struct Selection {
    ir::Function& function;
    const Stubs& stubs;
    const Options& options;
    const Convention& convention;
    MachineFunction machine;
    std::span<uint32_t> block_indices;
    FrameNeeds frame;
};

}  // namespace kiln::backend
