#pragma once

#include "backend/machine.hpp"

namespace kiln::backend {

/// Liveness analysis, with the use weights, register hints and loop pressures that guide the allocator. Also fills in
/// `Operand::next_use`.
class Liveness {
public:
    struct Value {
        Position defined_at = 0;
        Position last_use = never_used;  // by an instruction
        uint32_t block = no_index;       // of the definition
        Range uses;                      // kept only for values that outlive their block
        float crossed_calls = 0;         // the weight of the calls that it lives across
        Vreg coalesce_with = no_vreg;    // a value that should get the same register, and so shares its hint
        Register hint = no_register;
        bool is_global = false;  // it is live in more than one block, or is a phi or an input of one
        bool is_phi = false;
    };

    struct Loop {
        float calls = 0;           // the total weight of its calls
        RegisterSet clobbers = 0;  // of the instructions that run often, calls apart
        /// The peak number of live values in its hot blocks, not counting those that can be rematerialised.
        uint32_t pressure[bank_count] = {};
    };

    explicit Liveness(MachineFunction& machine);

    /// The weight of the uses of a global value in a range of positions.
    float use_weight(Vreg vreg, Range positions) const;

    /// The first position in the range at which the uses of a global value add up to `weight`, or `never_used`.
    Position reaches_weight(Vreg vreg, Range positions, float weight) const;

    /// In the instructions of one block; `never_used` if there is none.
    Position last_use_in(Vreg vreg, Range positions) const;

    /// Whether something of this weight runs in enough iterations of the loop to matter.
    bool runs_often(float weight, uint32_t loop) const {
        return weight * 16 > machine_.blocks[machine_.loops[loop].blocks.first].weight;
    }

    std::span<Value> values;
    std::span<Loop> loops;
    /// By block, without its phis. A rematerialisable value is live only in the loops that could keep it in a register.
    std::span<ArenaVector<Vreg>> live_in;

private:
    struct Use {
        Position position;
        uint32_t block;
        double weight_before;  // of the value's earlier uses
    };

    /// The state of one value during the backward scan of a block.
    struct Pending {
        uint32_t block = no_index;
        Position next_use = never_used;
        float calls_after = 0;
    };

    template <class Visit>
    void for_each_use(Visit visit) const;
    const Use* first_use_from(Vreg vreg, Position position) const;

    void find_definitions();
    void collect_uses();
    void spread(Vreg vreg);
    void spread_over_loops(Vreg vreg);
    void scan_backward(uint32_t block);
    void scan_instruction(uint32_t block, Position position);
    void scan_exits(uint32_t block);
    void begin_life(Vreg vreg, uint32_t block, Position next_use);
    void end_life(Vreg vreg);
    void note_pressure(std::span<const Operand> operands);
    void record_pressure(uint32_t block);

    MachineFunction& machine_;
    std::span<Use> uses_;  // by value, then position; each value's end with a sentinel
    std::span<Pending> pending_;
    ArenaVector<uint32_t> worklist_;
    float calls_after_ = 0;
    uint32_t live_count_[bank_count] = {};
    uint32_t peak_[bank_count] = {};
};

}  // namespace kiln::backend
