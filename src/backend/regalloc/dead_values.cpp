// The collector takes any register or spill slot for a root, and one stale pointer to the head of a list would keep
// all that a loop appends to it.

#include <algorithm>

#include "backend/regalloc/allocator.hpp"

namespace kiln::backend {

namespace {

class DeadValueClearer {
public:
    DeadValueClearer(Allocation& allocation, RegisterSet integers)
        : allocation_(allocation), machine_(allocation.machine), integers_(integers & machine_.used_registers) {}

    void run() {
        for (uint32_t loop = 0; loop < machine_.loops.size(); ++loop) {
            const Range blocks = machine_.loops[loop].blocks;
            const float trips = least_trips(loop);
            if (trips == 0) continue;
            const MachineBlock header = machine_.blocks[blocks.first];
            for (Edge* edge : header.predecessors) {
                if (!blocks.contains(edge->from) && edge->weight * trips <= header.weight) clear_on(*edge, blocks);
            }
        }
    }

private:
    /// How many times the loop must turn for each entry to be worth clearing for; 0 if it cannot allocate. One that
    /// allocates by itself qualifies even without a profile, when it is taken to turn eight times.
    float least_trips(uint32_t loop) const {
        const Liveness& liveness = allocation_.liveness;
        const Range blocks = machine_.loops[loop].blocks;
        float allocations = 0;
        for (uint32_t block = blocks.first; block < blocks.end; ++block) {
            if (machine_.blocks[block].allocates) allocations += machine_.blocks[block].weight;
        }
        return liveness.runs_often(allocations, loop)                  ? 7
               : liveness.runs_often(liveness.loops[loop].calls, loop) ? 32
                                                                       : 0;
    }

    /// For each spill slot that may hold a stale pointer at the head of the loop, a value that has it for its home.
    std::span<Vreg> stale_slots(Range blocks) const {
        const std::span<Vreg> stale = machine_.arena.array<Vreg>(machine_.spill_slots.size());
        if (stale.empty()) return stale;
        const bool is_nested = machine_.loops[machine_.blocks[blocks.first].loop].parent != no_index;
        for (Vreg vreg = 1; vreg < allocation_.spills.size(); ++vreg) {
            const VregInfo& info = machine_.vregs[vreg];
            if (info.spill_slot == no_index || info.type != ir::Type::i64) continue;
            const uint32_t defined_in = allocation_.liveness.values[vreg].block;
            if (defined_in < blocks.first || (is_nested && defined_in >= blocks.end)) stale[info.spill_slot] = vreg;
        }
        const auto keep = [&](Vreg vreg) {
            if (machine_.vregs[vreg].spill_slot != no_index) stale[machine_.vregs[vreg].spill_slot] = no_vreg;
        };
        const std::span<const Resident> entry = allocation_.states[blocks.first].entry;
        for (Vreg vreg : allocation_.liveness.live_in[blocks.first]) {
            const auto resident = std::ranges::find(entry, vreg, &Resident::vreg);
            if (resident == entry.end() || !resident->dirty || machine_.vregs[vreg].stored_at_definition) keep(vreg);
        }
        for (const Phi& phi : machine_.blocks[blocks.first].phis) {
            if (phi.reg == no_register) keep(phi.vreg);
        }
        return stale;
    }

    void clear_on(Edge& edge, Range blocks) {
        if (zero_ == no_vreg) zero_ = machine_.add_vreg({.type = ir::Type::i64, .remat_op = ir::Op::constant});
        RegisterSet dead = integers_;
        for (const Resident& resident : allocation_.states[blocks.first].entry) dead &= ~bit(resident.reg);
        for (const Phi& phi : machine_.blocks[blocks.first].phis) {
            if (phi.reg != no_register) dead &= ~bit(phi.reg);
        }
        if (edge.to == blocks.first && machine_.blocks[edge.from].successors.size() > 1) {
            edge.to = add_edge_block(machine_, edge.to, edge.weight);
        }
        Range& moves = machine_.blocks[edge.to == blocks.first ? edge.from : edge.to].exit_moves;
        const Range earlier = moves;
        moves.first = machine_.moves.size();
        for (uint32_t i = earlier.first; i < earlier.end; ++i) add(machine_.moves[i]);
        for (; dead != 0; dead &= dead - 1) add({{zero_, lowest(dead)}, {zero_}, 0, ir::Type::i64});
        for (Vreg vreg : stale_slots(blocks)) {
            if (vreg != no_vreg) add({{vreg}, {zero_}, 0, ir::Type::i64});
        }
        moves.end = machine_.moves.size();
    }

    void add(Move move) { machine_.moves.push_back(machine_.arena, move); }

    Allocation& allocation_;
    MachineFunction& machine_;
    RegisterSet integers_;
    Vreg zero_ = no_vreg;
};

}  // namespace

void clear_dead_values(Allocation& allocation, const RegisterFile& file) {
    DeadValueClearer(allocation, file.allocatable[bank_of(ir::Type::i64)]).run();
}

}  // namespace kiln::backend
