// Resolution: the moves on each edge that reconcile the assignments at its two ends, and that implement the phis.

#include <algorithm>

#include "backend/regalloc/allocator.hpp"

namespace kiln::backend {

namespace {

class EdgeResolver {
public:
    explicit EdgeResolver(Allocation& allocation)
        : allocation_(allocation),
          machine_(allocation.machine),
          values_(machine_.arena.array<Value>(machine_.vregs.size())) {}

    void run() {
        for (uint32_t block = 0; block < machine_.blocks.size(); ++block) collect(block);
        place_stores();
        assign_spill_slots(allocation_);
        ParallelMove parallel(machine_);
        for (const Work& work : work_) emit(work, parallel);
    }

private:
    struct Value {
        uint32_t live_in = no_index;
        uint32_t dirty_in = no_index;  // the block that it enters in a dirty register, so that no edge need store it
        Register source = no_register;
        bool dirty = false;
    };

    struct Work {
        Edge* edge;
        Range moves;
    };

    void collect(uint32_t index) {
        const MachineBlock& block = machine_.blocks[index];
        if (block.continues_predecessor()) return;
        for (Vreg vreg : allocation_.liveness.live_in[index]) values_[vreg].live_in = index;
        for (const Resident& resident : allocation_.states[index].entry) {
            if (resident.dirty) values_[resident.vreg].dirty_in = index;
        }
        for (Edge* edge : block.predecessors) collect(*edge);
    }

    void collect(Edge& edge) {
        uint32_t first = moves_.size();
        std::span<const Resident> exit = allocation_.states[edge.from].exit;
        for (const Resident& resident : exit) {
            Value& value = values_[resident.vreg];
            value.source = resident.reg;
            value.dirty = resident.dirty;
            if (!resident.dirty || value.live_in != edge.to || value.dirty_in == edge.to) continue;
            add({resident.vreg}, resident.vreg);
            allocation_.spills[resident.vreg].add_store(edge.weight);
        }
        for (const Resident& resident : allocation_.states[edge.to].entry) {
            add({resident.vreg, resident.reg}, resident.vreg);
        }
        for (const Phi& phi : machine_.blocks[edge.to].phis) {
            if (phi.is_used) add({phi.vreg, phi.reg}, phi.inputs[edge.input]);
        }
        for (const Resident& resident : exit) values_[resident.vreg].source = no_register;
        if (moves_.size() != first) work_.push_back(machine_.arena, {&edge, {first, moves_.size()}});
    }

    void add(Location to, Vreg from) {
        if (to.in_register() && to.reg == values_[from].source) return;
        moves_.push_back(machine_.arena, {to, {from, values_[from].source}, 0, machine_.vregs[to.vreg].type});
        source_is_dirty_.push_back(machine_.arena, values_[from].dirty);
    }

    /// Spills a value once, at its definition, if that runs less often than the separate spills or saves enough code.
    void place_stores() {
        for (Vreg vreg = 1; vreg < allocation_.spills.size(); ++vreg) {
            const SpillCost& cost = allocation_.spills[vreg];
            if (cost.stores == 0) continue;
            float at_definition = machine_.blocks[allocation_.liveness.values[vreg].block].weight;
            float bulk = at_definition * static_cast<float>(cost.stores - 1) / 16;
            machine_.vregs[vreg].stored_at_definition = cost.weight + bulk > at_definition * 1.01F;
        }
    }

    void emit(const Work& work, ParallelMove& parallel) {
        Move* first = moves_.data() + work.moves.first;
        Move* end = std::remove_if(first, moves_.data() + work.moves.end, [&](const Move& move) {
            const VregInfo& from = machine_.vregs[move.from.vreg];
            bool at_home = from.stored_at_definition || !source_is_dirty_[&move - moves_.data()];
            return at_home && !move.to.in_register() && machine_.vregs[move.to.vreg].spill_slot == from.spill_slot;
        });
        Range moves{machine_.moves.size(), 0};
        parallel.append({first, end});
        moves.end = machine_.moves.size();
        if (moves.empty()) return;
        uint32_t block = work.edge->from;
        if (machine_.blocks[block].successors.size() > 1) {
            block = work.edge->to = add_edge_block(machine_, work.edge->to, work.edge->weight);
        }
        machine_.blocks[block].exit_moves = moves;
    }

    Allocation& allocation_;
    MachineFunction& machine_;
    std::span<Value> values_;
    ArenaVector<Move> moves_;
    ArenaVector<bool> source_is_dirty_;  // by move
    ArenaVector<Work> work_;
};

}  // namespace

void resolve_edges(Allocation& allocation) { EdgeResolver(allocation).run(); }

uint32_t add_edge_block(MachineFunction& machine, uint32_t target, float weight) {
    uint32_t index = machine.blocks.size();
    Edge* edge = machine.arena.make<Edge>(index, target, 0U, weight);
    machine.blocks.push_back(machine.arena, {.weight = weight, .successors = {edge, 1}});
    return index;
}

}  // namespace kiln::backend
