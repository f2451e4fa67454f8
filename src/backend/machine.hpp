#pragma once

// The machine IR: target instructions on virtual registers, in SSA form. The target-independent passes see only the
// operands and flags of an instruction; the target selects and encodes it.

#include <bit>
#include <cstdint>
#include <span>

#include "ir/function.hpp"

namespace kiln::backend {

using Vreg = uint32_t;
using Register = uint8_t;
using RegisterSet = uint64_t;
/// The index of an instruction.
using Position = uint32_t;

inline constexpr Vreg no_vreg = 0;
inline constexpr Register no_register = 0xFF;
inline constexpr size_t max_registers = 64;
inline constexpr uint32_t no_index = UINT32_MAX;

constexpr RegisterSet bit(Register reg) { return RegisterSet{1} << reg; }
constexpr Register lowest(RegisterSet set) { return static_cast<Register>(std::countr_zero(set)); }
constexpr Register highest(RegisterSet set) { return static_cast<Register>(std::bit_width(set) - 1); }

/// Integers are in bank 0; floats and vectors in bank 1.
inline constexpr size_t bank_count = 2;
constexpr size_t bank_of(ir::Type type) { return ir::is_integer(type) ? 0 : 1; }

struct RegisterFile {
    RegisterSet allocatable[bank_count];
    RegisterSet callee_saved;
};

struct VregInfo {
    ir::Type type = ir::Type::none;
    /// Unless `nop`, the value has no definition and is rematerialised wherever it is needed. It is a `constant` or
    /// `vector_constant` (as in the IR), the address of `slot` number `bits`, the `thread`, or the stack `param` at
    /// offset `bits` of the incoming arguments.
    ir::Op remat_op = ir::Op::nop;
    /// It is spilled once, at its definition, and the emitter drops the other spills that the allocator placed.
    bool stored_at_definition = false;
    uint32_t spill_slot = no_index;
    int64_t bits = 0;

    bool is_rematerializable() const { return remat_op != ir::Op::nop; }
};

enum class Role : uint8_t {
    none,  // names no virtual register
    use,
    use_or_home,  // may be a memory operand: its spill slot, or the constant or stack parameter
    fixed_use,    // the register is destroyed
    def,          // may share a register with a use that ends here
    early_def,    // an early clobber: shares a register with no use
    tied_def,     // the first operand of a two-address instruction; starts as a copy of the second
    fixed_def,
};

constexpr bool is_use(Role role) { return role >= Role::use && role <= Role::fixed_use; }
constexpr bool is_def(Role role) { return role >= Role::def; }

/// Values of `Operand::next_use` other than a position in the same block.
inline constexpr Position used_in_later_block = UINT32_MAX - 1;
inline constexpr Position never_used = UINT32_MAX;

struct Operand {
    Vreg vreg = no_vreg;
    Role role = Role::none;
    Register reg = no_register;  // given if fixed, else allocated; none for a value that stays at home
    uint8_t form = 0;            // these three belong to the target
    uint8_t size = 0;
    int32_t immediate = 0;
    Position next_use = never_used;
};

struct Instruction {
    uint16_t opcode = 0;
    uint8_t condition = 0;
    bool is_call : 1 = false;
    bool needs_frame : 1 = false;
    bool reads_flags : 1 = false;    // the moves before it must keep them
    bool reuses_source : 1 = false;  // is shorter if its `def` takes the register of a use
    bool commutative : 1 = false;    // the second and third operands may be exchanged
    bool exchanged : 1 = false;      // and have been
    uint32_t first_operand = 0;
    uint32_t operand_count = 0;
    ir::SiteId site = 0;
    RegisterSet clobbers = 0;  // includes the register of every fixed operand
    int64_t immediate = 0;
};

/// A register, or else the home of a virtual register: its spill slot, or what it is rematerialised from.
struct Location {
    Vreg vreg = no_vreg;
    Register reg = no_register;

    bool in_register() const { return reg != no_register; }
};

struct Move {
    Location to;
    Location from;
    Position before = 0;
    ir::Type type = ir::Type::none;
    bool exchange = false;  // of two registers

    bool is_spill() const { return !to.in_register() && to.vreg == from.vreg; }
};

struct Range {
    uint32_t first = 0;
    uint32_t end = 0;

    bool contains(uint32_t index) const { return index - first < end - first; }
    bool empty() const { return first == end; }
};

struct Phi {
    Vreg vreg;
    Register reg = no_register;
    std::span<Vreg> inputs;  // by `Edge::input`
    bool is_used = true;
};

struct Edge {
    uint32_t from;
    uint32_t to;
    uint32_t input;  // which of each phi's inputs it carries
    float weight;
};

struct MachineBlock {
    ir::BlockId source = ir::no_block;
    uint32_t loop = no_index;  // the innermost
    float weight = 0;
    Range instructions;  // the last leaves the block
    Range moves;
    Range exit_moves;  // before the jump to a sole successor
    std::span<Edge> successors;
    std::span<Edge*> predecessors;  // as they were before allocation
    std::span<Phi> phis;
    bool is_pad = false;
    bool allocates = false;
    bool has_frame = false;
    bool makes_frame = false;
    uint32_t aligned_loop_end = no_index;  // if it starts a loop that is worth aligning, the last block of that

    /// Whether it simply starts with the registers that its one predecessor leaves.
    bool continues_predecessor() const { return predecessors.size() == 1 && phis.empty(); }
};

struct MachineLoop {
    Range blocks;  // the header comes first
    uint32_t parent = no_index;
    bool is_innermost = true;
};

struct PlacedBlock {
    uint32_t index;
    bool is_copy = false;  // a duplicate that replaces a jump to the block; nothing jumps to it
};

struct SpillSlot {
    uint32_t size;
};

struct MachineFunction {
    explicit MachineFunction(Arena& memory) : arena(memory) { vregs.push_back(arena, {}); }

    Vreg add_vreg(VregInfo info) {
        vregs.push_back(arena, info);
        return vregs.size() - 1;
    }

    std::span<Operand> operands_of(const Instruction& instruction) const {
        return {operands.data() + instruction.first_operand, instruction.operand_count};
    }

    std::span<Move> moves_in(Range range) const { return {moves.data() + range.first, range.end - range.first}; }

    Range positions_of(const MachineLoop& loop) const {
        return {blocks[loop.blocks.first].instructions.first, blocks[loop.blocks.end - 1].instructions.end};
    }

    Arena& arena;
    /// The entry first. Each block but a pad follows one of its predecessors, and the blocks of a loop are adjacent.
    /// Those made for edges come last.
    ArenaVector<MachineBlock> blocks;
    ArenaVector<MachineLoop> loops;  // outer before inner
    ArenaVector<Instruction> instructions;
    ArenaVector<Operand> operands;
    ArenaVector<VregInfo> vregs;

    ArenaVector<Move> moves;
    ArenaVector<SpillSlot> spill_slots;
    RegisterSet used_registers = 0;
    ArenaVector<PlacedBlock> layout;  // the blocks to emit, in order
};

/// Sinks each `phi + constant` to its first use in the block. The phi is then more often dead by that point, so the two
/// can share a register.
void sink_increments(ir::Function& function);

/// Makes the blocks, edges and loops. Returns the index of each of the IR's blocks.
std::span<uint32_t> build_graph(const ir::Function& function, MachineFunction& machine);

/// Gives every operand a register or a home, and adds the moves that this takes.
void allocate_registers(MachineFunction& machine, const RegisterFile& registers);

/// Shrink-wrapping: decides which blocks run inside the frame. With `from_entry`, all do.
void shrink_wrap(MachineFunction& machine, RegisterSet callee_saved, bool from_entry);

/// Orders the blocks so that likely edges fall through and cold code is out of the way.
void lay_out_blocks(MachineFunction& machine);

/// Adds a block without instructions that jumps to `target`.
uint32_t add_edge_block(MachineFunction& machine, uint32_t target, float weight);

}  // namespace kiln::backend
