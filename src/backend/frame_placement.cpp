#include <algorithm>

#include "backend/machine.hpp"

namespace kiln::backend {

namespace {

class FramePlacer {
public:
    FramePlacer(MachineFunction& machine, RegisterSet callee_saved) : machine_(machine), callee_saved_(callee_saved) {}

    /// False if the frame had better be made on entry.
    bool delay() {
        for (uint32_t index = 0; index < machine_.blocks.size(); ++index) {
            if (!machine_.blocks[index].has_frame && needs_frame(machine_.blocks[index])) spread_from(index);
            if (machine_.blocks[0].has_frame) return false;
        }
        std::span<float> entering = machine_.arena.array<float>(machine_.blocks.size());
        ArenaVector<Edge*> entries;
        float total = 0;
        size_t prologues = 0;
        for (const MachineBlock& block : machine_.blocks) {
            if (block.has_frame) continue;
            for (Edge& edge : block.successors) {
                if (!machine_.blocks[edge.to].has_frame) continue;
                entries.push_back(machine_.arena, &edge);
                prologues += entering[edge.to] == 0;
                entering[edge.to] += std::max(edge.weight, 1e-20F);
                total += edge.weight;
            }
        }
        constexpr size_t most_prologues = 8;
        if (prologues > most_prologues || (prologues > 1 && total > 0.9F * machine_.blocks[0].weight)) return false;
        std::span<uint32_t> prologue_for = machine_.arena.array<uint32_t>(entering.size());
        for (Edge* edge : entries) {
            uint32_t& prologue = prologue_for[edge->to];
            if (prologue == 0) {
                prologue = add_edge_block(machine_, edge->to, entering[edge->to]);
                machine_.blocks[prologue].has_frame = machine_.blocks[prologue].makes_frame = true;
            }
            edge->to = prologue;
        }
        return true;
    }

private:
    bool needs_frame(Location location) const {
        if (location.in_register()) return (callee_saved_ & bit(location.reg)) != 0;
        ir::Op recipe = machine_.vregs[location.vreg].recipe;
        return recipe == ir::Op::nop || recipe == ir::Op::slot || recipe == ir::Op::param;
    }

    bool needs_frame(Range moves) const {
        for (const Move& move : machine_.moves_in(moves)) {
            if (needs_frame(move.to) || needs_frame(move.from)) return true;
        }
        return false;
    }

    bool needs_frame(const MachineBlock& block) const {
        for (const Phi& phi : block.phis) {
            if (machine_.vregs[phi.vreg].stored_at_definition) return true;
        }
        for (Position position = block.instructions.first; position < block.instructions.end; ++position) {
            const Instruction& instruction = machine_.instructions[position];
            if (instruction.needs_frame) return true;
            for (const Operand& operand : machine_.operands_of(instruction)) {
                if (operand.role == Role::none) continue;
                if (needs_frame(Location{operand.vreg, operand.reg})) return true;
                if (is_def(operand.role) && machine_.vregs[operand.vreg].stored_at_definition) return true;
            }
        }
        return needs_frame(block.moves) || needs_frame(block.exit_moves);
    }

    /// Once made, a frame lasts until the function returns.
    void spread_from(uint32_t first) {
        machine_.blocks[first].has_frame = true;
        worklist_.push_back(machine_.arena, first);
        while (!worklist_.empty()) {
            uint32_t index = worklist_.back();
            worklist_.pop_back();
            for (const Edge& edge : machine_.blocks[index].successors) {
                if (machine_.blocks[edge.to].has_frame) continue;
                machine_.blocks[edge.to].has_frame = true;
                worklist_.push_back(machine_.arena, edge.to);
            }
        }
    }

    MachineFunction& machine_;
    RegisterSet callee_saved_;
    ArenaVector<uint32_t> worklist_;
};

}  // namespace

void place_frame(MachineFunction& machine, RegisterSet callee_saved, bool from_entry) {
    if (!from_entry && FramePlacer(machine, callee_saved).delay()) return;
    for (MachineBlock& block : machine.blocks) block.has_frame = true;
    machine.blocks[0].makes_frame = true;
}

}  // namespace kiln::backend
