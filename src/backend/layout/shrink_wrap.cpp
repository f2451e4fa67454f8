// Shrink-wrapping: the prologue moves from the entry to the edges into the first blocks that need a frame.

#include <algorithm>

#include "backend/machine.hpp"

namespace kiln::backend {

namespace {

class ShrinkWrapper {
public:
    ShrinkWrapper(MachineFunction& machine, RegisterSet callee_saved)
        : machine_(machine), callee_saved_(callee_saved), nodes_(machine.arena.array<Node>(machine.blocks.size())) {}

    /// Returns false if the prologue is better left at the entry.
    bool delay() {
        for (uint32_t index = 0; index < nodes_.size(); ++index) {
            if (!machine_.blocks[index].has_frame && needs_frame(machine_.blocks[index])) spread_from(index);
            if (machine_.blocks[0].has_frame) return false;
        }
        ArenaVector<Edge*> entries;
        float framed = 0;
        size_t prologues = 0;
        for (const MachineBlock& block : machine_.blocks) {
            if (block.has_frame) continue;
            for (Edge& edge : block.successors) {
                if (!machine_.blocks[edge.to].has_frame) continue;
                entries.push_back(machine_.arena, &edge);
                if (is_short_exit(edge.to)) continue;
                prologues += nodes_[edge.to].entering == 0;
                nodes_[edge.to].entering += std::max(edge.weight, 1e-20F);
                framed += edge.weight;
            }
        }
        constexpr size_t most_prologues = 8;
        if (prologues > most_prologues || (prologues > 1 && framed > 0.9F * machine_.blocks[0].weight)) return false;
        for (Edge* edge : entries) {
            edge->to = is_short_exit(edge->to) ? frameless_copy(edge->to, edge->weight) : prologue_for(edge->to);
        }
        return true;
    }

private:
    static constexpr uint32_t longest_exit = 24;  // instructions

    struct Node {
        uint32_t exit_size = 0;  // of all that follows, once known; over the limit if that needs a frame
        float entering = 0;      // the weight of the edges that must make the frame on their way here
        uint32_t prologue = 0;
        uint32_t copy = 0;
    };

    bool needs_frame(Location location) const {
        if (location.in_register()) return (callee_saved_ & bit(location.reg)) != 0;
        ir::Op remat_op = machine_.vregs[location.vreg].remat_op;
        return remat_op == ir::Op::nop || remat_op == ir::Op::slot || remat_op == ir::Op::param;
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

    /// Whether all paths from this block return within a few instructions that need no frame. A frameless path that
    /// joins such a block gets a copy of it instead of a prologue.
    bool is_short_exit(uint32_t index, uint32_t depth = 0) {
        Node& node = nodes_[index];
        if (node.exit_size != 0) return node.exit_size <= longest_exit;
        node.exit_size = longest_exit + 1;  // also for a cycle that comes back here
        const MachineBlock& block = machine_.blocks[index];
        uint32_t size = std::max(block.instructions.end - block.instructions.first, 1U);
        if (depth + size > longest_exit || needs_frame(block)) return false;
        for (const Edge& edge : block.successors) {
            if (!is_short_exit(edge.to, depth + size)) return false;
            size += nodes_[edge.to].exit_size;
        }
        node.exit_size = size;
        return size <= longest_exit;
    }

    uint32_t frameless_copy(uint32_t index, float weight) {
        if (nodes_[index].copy != 0) {
            machine_.blocks[nodes_[index].copy].weight += weight;
            return nodes_[index].copy;
        }
        MachineBlock copy = machine_.blocks[index];
        float share = copy.weight > weight ? weight / copy.weight : 1;
        copy.successors = machine_.arena.copy<Edge>(copy.successors);
        for (Edge& edge : copy.successors) edge.to = frameless_copy(edge.to, edge.weight *= share);
        copy.source = ir::no_block;
        copy.weight = weight;
        copy.has_frame = false;
        machine_.blocks.push_back(machine_.arena, copy);
        return nodes_[index].copy = machine_.blocks.size() - 1;
    }

    uint32_t prologue_for(uint32_t index) {
        Node& node = nodes_[index];
        if (node.prologue == 0) {
            node.prologue = add_edge_block(machine_, index, node.entering);
            machine_.blocks[node.prologue].has_frame = machine_.blocks[node.prologue].makes_frame = true;
        }
        return node.prologue;
    }

    MachineFunction& machine_;
    RegisterSet callee_saved_;
    std::span<Node> nodes_;
    ArenaVector<uint32_t> worklist_;
};

}  // namespace

void shrink_wrap(MachineFunction& machine, RegisterSet callee_saved, bool from_entry) {
    if (!from_entry && ShrinkWrapper(machine, callee_saved).delay()) return;
    for (MachineBlock& block : machine.blocks) block.has_frame = true;
    machine.blocks[0].makes_frame = true;
}

}  // namespace kiln::backend
