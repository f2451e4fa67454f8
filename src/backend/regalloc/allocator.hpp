#pragma once

// Register allocation is a single linear scan with live-range splitting. At each point a value is either in one
// register or at home: in its spill slot, or rematerialisable. Each block starts with the assignment that its likeliest
// predecessor ended with, and the other edges get moves. So the spills and reloads that a cold path causes stay on that
// path. Only at a loop header is the assignment chosen afresh, for the whole loop.

#include "backend/machine.hpp"
#include "backend/regalloc/liveness.hpp"

namespace kiln::backend {

/// A value in a register, at the start or the end of a block.
struct Resident {
    Vreg vreg;
    Register reg;
    bool dirty;  // its spill slot does not hold it
};

struct BlockState {
    std::span<Resident> entry;  // without the phis; empty if the block continues its predecessor
    std::span<Resident> exit;
};

/// The cost of storing a value at each point where the scan spilled it, as opposed to once at its definition.
struct SpillCost {
    float weight = 0;
    uint32_t stores = 0;
    bool needs_slot = false;

    void add_store(float at_weight) {
        weight += at_weight;
        ++stores;
        needs_slot = true;
    }
};

struct Allocation {
    MachineFunction& machine;
    Liveness liveness;
    std::span<BlockState> states;
    std::span<SpillCost> spills;
};

/// Sequentialises a parallel move.
class ParallelMove {
public:
    explicit ParallelMove(MachineFunction& machine) : machine_(machine) {}

    /// Appends to the function's moves, and leaves `moves` in no useful state.
    void append(std::span<Move> moves);

private:
    uint32_t key_of(Location location) const;
    void break_cycle(std::span<Move> moves);

    MachineFunction& machine_;
    ArenaVector<uint32_t> readers_;  // by key
    Vreg scratch_ = no_vreg;
};

/// Adds the moves that take each block's exit state to its successors' entry states, and places the spills.
void resolve_edges(Allocation& allocation);

/// Stack slot colouring: values whose live ranges do not overlap share a slot, and a phi shares with its inputs if it
/// can.
void assign_spill_slots(Allocation& allocation);

/// Zeroes the dead registers and spill slots on the way into each long loop that may allocate.
void clear_dead_values(Allocation& allocation, const RegisterFile& file);

class Allocator {
public:
    Allocator(Allocation& allocation, const RegisterFile& file);
    void run();

private:
    static constexpr Position not_computed = used_in_later_block - 1;

    struct State {
        Register reg = no_register;
        Position next_use = used_in_later_block;
        uint32_t live_in = no_index;  // the block last entered with it live
    };

    /// A value that could be in a register throughout a loop.
    struct Candidate {
        Vreg vreg;
        Phi* phi;
        float weight;
        Register current;
        bool dirty;
        RegisterSet allowed;  // none if it stays at home
    };

    // block_entry.cpp
    void enter_block();
    void find_first_uses();
    const Edge* likeliest_entry() const;
    void inherit(const Edge& edge);
    void drop_values_that_others_lack();
    void place_phis(const Edge& edge);
    void enter_loop(const Edge& edge);
    void choose_for_loop(std::span<Candidate> candidates, size_t bank);
    void place_candidates(std::span<Candidate> candidates);
    void place_phi(Phi& phi, Register reg);
    std::span<Resident> snapshot(RegisterSet registers);

    // allocator.cpp
    void allocate(Instruction& instruction);
    void satisfy_fixed(const Instruction& instruction, std::span<Operand> operands);
    void vacate(RegisterSet registers, bool for_call);
    void load_uses(std::span<Operand> operands);
    void tie(Instruction& instruction, std::span<Operand> operands);
    void define(Operand& operand, Register reg);
    RegisterSet release_dying(std::span<Operand> operands);

    Register hint_of(Vreg vreg) const;
    Register choose(Vreg vreg, RegisterSet among, RegisterSet liked = 0) const;
    Register take(Vreg vreg, RegisterSet liked = 0);
    RegisterSet free_for(Vreg vreg) const;
    Register evict(size_t bank);
    uint32_t distance_to_use(Vreg vreg);

    void assign(Vreg vreg, Register reg, bool dirty);
    void release(Register reg);
    void spill(Register reg);
    void add_move(Location to, Location from);
    Location location_of(Vreg vreg) const { return {vreg, values_[vreg].reg}; }
    size_t bank(Vreg vreg) const { return bank_of(machine_.vregs[vreg].type); }
    MachineBlock& block() const { return machine_.blocks[block_]; }

    Allocation& allocation_;
    MachineFunction& machine_;
    Liveness& liveness_;
    const RegisterFile& file_;
    ParallelMove parallel_;
    std::span<State> values_;
    std::span<RegisterSet> loop_phis_;  // by loop, the registers of its header's phis
    ArenaVector<Move> pending_moves_;
    ArenaVector<Candidate> candidates_;

    uint32_t block_ = 0;
    Position position_ = 0;
    Vreg holder_[max_registers] = {};
    RegisterSet occupied_ = 0;
    RegisterSet dirty_ = 0;
    RegisterSet pinned_ = 0;    // by the current instruction
    RegisterSet reserved_ = 0;  // the registers of the loop's phis, best kept for their next values
};

}  // namespace kiln::backend
