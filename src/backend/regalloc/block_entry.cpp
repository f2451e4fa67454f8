// Chooses the register assignment at the start of each block.

#include <algorithm>
#include <utility>

#include "backend/regalloc/allocator.hpp"
#include "support/error.hpp"

namespace kiln::backend {

namespace {

const Resident* find(std::span<const Resident> residents, Vreg vreg) {
    for (const Resident& resident : residents) {
        if (resident.vreg == vreg) return &resident;
    }
    return nullptr;
}

}  // namespace

void Allocator::enter_block() {
    pinned_ = 0;
    for (Vreg vreg : liveness_.live_in[block_]) values_[vreg].live_in = block_;
    uint32_t loop = block().loop;
    reserved_ = loop == no_index ? 0 : loop_phis_[loop];
    const Edge* edge = likeliest_entry();
    if (edge == nullptr) return KILN_CHECK(block().predecessors.empty() && liveness_.live_in[block_].empty());
    if (loop != no_index && machine_.loops[loop].blocks.first == block_) {
        enter_loop(*edge);
    } else {
        inherit(*edge);
        if (block().predecessors.size() > 1) drop_values_that_others_lack();
        place_phis(*edge);
    }

    RegisterSet phis = 0;
    for (const Phi& phi : block().phis) {
        if (phi.reg == no_register) {
            allocation_.spills[phi.vreg].needs_slot = phi.is_used;
        } else {
            phis |= bit(phi.reg);
        }
    }
    if (!block().continues_predecessor()) allocation_.states[block_].entry = snapshot(occupied_ & ~phis);
    for (RegisterSet rest = occupied_; rest != 0; rest &= rest - 1) {
        values_[holder_[lowest(rest)]].next_use = not_computed;
    }
}

/// Computes, on demand, the next use of each value that was live into the block in a register and has not been used
/// yet.
void Allocator::find_first_uses() {
    for (Position position = position_; position < block().instructions.end; ++position) {
        for (const Operand& operand : machine_.operands_of(machine_.instructions[position])) {
            if (is_use(operand.role) && values_[operand.vreg].next_use == not_computed)
                values_[operand.vreg].next_use = position;
        }
    }
    for (RegisterSet rest = occupied_; rest != 0; rest &= rest - 1) {
        Position& next_use = values_[holder_[lowest(rest)]].next_use;
        if (next_use == not_computed) next_use = used_in_later_block;
    }
}

/// The heaviest incoming edge from a block that has been allocated already.
const Edge* Allocator::likeliest_entry() const {
    const Edge* best = nullptr;
    for (const Edge* edge : block().predecessors) {
        if (edge->from < block_ && (best == nullptr || edge->weight > best->weight)) best = edge;
    }
    return best;
}

void Allocator::inherit(const Edge& edge) {
    for (const Resident& resident : allocation_.states[edge.from].exit) {
        if (values_[resident.vreg].live_in == block_) assign(resident.vreg, resident.reg, resident.dirty);
    }
}

/// At a merge, drops the values that much of the incoming weight would have to reload; they are reloaded when used.
/// Values that the enclosing loop keeps in registers stay.
void Allocator::drop_values_that_others_lack() {
    float total = 0;
    float present[max_registers];
    for (RegisterSet rest = occupied_; rest != 0; rest &= rest - 1) present[lowest(rest)] = 0;
    for (const Edge* edge : block().predecessors) {
        if (edge->from >= block_) continue;
        total += edge->weight;
        for (const Resident& resident : allocation_.states[edge->from].exit) {
            if (Register reg = values_[resident.vreg].reg; reg != no_register) present[reg] += edge->weight;
        }
    }
    std::span<const Resident> wanted;
    if (block().loop != no_index) wanted = allocation_.states[machine_.loops[block().loop].blocks.first].entry;
    for (RegisterSet rest = occupied_; rest != 0; rest &= rest - 1) {
        Register reg = lowest(rest);
        if (present[reg] < total * 0.8F && find(wanted, holder_[reg]) == nullptr) release(reg);
    }
}

void Allocator::place_phi(Phi& phi, Register reg) {
    phi.reg = reg;
    assign(phi.vreg, reg, true);
}

/// A phi takes over its likeliest input's register, and stays in memory if that input is there.
void Allocator::place_phis(const Edge& edge) {
    std::span<const Resident> exit = allocation_.states[edge.from].exit;
    for (Phi& phi : block().phis) {
        const Resident* input = find(exit, phi.inputs[edge.input]);
        if (phi.is_used && input != nullptr && (occupied_ & bit(input->reg)) == 0) place_phi(phi, input->reg);
    }
    for (Phi& phi : block().phis) {
        if (phi.reg != no_register || !phi.is_used) continue;
        Vreg input = phi.inputs[edge.input];
        bool in_memory = !machine_.vregs[input].is_rematerializable() && find(exit, input) == nullptr;
        if (in_memory && liveness_.values[phi.vreg].crossed_calls * 2 > block().weight) continue;
        RegisterSet free = free_for(phi.vreg);
        if (std::popcount(free) > (in_memory ? 2 : 0)) place_phi(phi, choose(phi.vreg, free));
    }
}

void Allocator::enter_loop(const Edge& edge) {
    std::span<const Resident> exit = allocation_.states[edge.from].exit;
    Range positions = machine_.positions_of(machine_.loops[block().loop]);
    for (size_t each_bank = 0; each_bank < bank_count; ++each_bank) {
        candidates_.clear();
        auto consider = [&](Vreg vreg, Phi* phi) {
            if (bank(vreg) != each_bank || (phi != nullptr && !phi->is_used)) return;
            const Resident* resident = find(exit, phi != nullptr ? phi->inputs[edge.input] : vreg);
            float weight = liveness_.use_weight(vreg, positions);
            if (phi != nullptr) weight *= 2;  // at home it would need stores as well
            if (machine_.vregs[vreg].is_rematerializable()) weight /= 2;
            candidates_.push_back(machine_.arena, {vreg, phi, weight, resident ? resident->reg : no_register,
                                                   resident != nullptr && resident->dirty, 0});
        };
        for (Phi& phi : block().phis) consider(phi.vreg, &phi);
        for (Vreg vreg : liveness_.live_in[block_]) consider(vreg, nullptr);
        std::sort(candidates_.begin(), candidates_.end(), [](const Candidate& a, const Candidate& b) {
            return a.weight != b.weight ? a.weight > b.weight : a.vreg < b.vreg;
        });
        choose_for_loop(candidates_.span(), each_bank);
        place_candidates(candidates_.span());
    }
    for (const Phi& phi : block().phis) {
        if (phi.reg == no_register) continue;
        liveness_.values[phi.vreg].hint = phi.reg;
        reserved_ |= bit(phi.reg);
    }
    loop_phis_[block().loop] = reserved_;
}

/// Decides which values the loop keeps in registers, by setting the `allowed` set of each. They are sorted heaviest
/// first.
void Allocator::choose_for_loop(std::span<Candidate> candidates, size_t bank) {
    uint32_t index = block().loop;
    const Liveness::Loop& loop = liveness_.loops[index];
    RegisterSet all = file_.allocatable[bank];
    RegisterSet safe = all & ~loop.clobbers;
    bool has_calls = liveness_.runs_often(loop.calls, index);

    // Spill candidates, lightest first, until the loop's peak register pressure fits.
    int excess = static_cast<int>(loop.pressure[bank]) - std::popcount(all) + (safe != all);
    int scarce = std::popcount(all & file_.callee_saved);
    bool reloads = false;
    for (size_t i = candidates.size(); i-- > 0;) {
        Candidate& candidate = candidates[i];
        if (machine_.vregs[candidate.vreg].is_rematerializable()) continue;
        bool used = liveness_.runs_often(candidate.weight, index);
        bool idle = !used && (has_calls || candidate.current == no_register);
        bool heavy_phi = candidate.phi != nullptr && used && i + 3 < static_cast<size_t>(std::popcount(all));
        if (idle || (excess > 0 && !heavy_phi)) {
            excess -= !used || std::exchange(reloads, true);  // the first reload needs a register itself
        } else {
            candidate.allowed = candidate.phi != nullptr && std::popcount(safe) < 4 ? all : safe;
        }
    }
    for (Candidate& candidate : candidates) {
        if (machine_.vregs[candidate.vreg].is_rematerializable()) {
            if (excess++ < 0) candidate.allowed = safe & (~file_.callee_saved | machine_.used_registers);
            continue;
        }
        float calls = candidate.phi != nullptr ? liveness_.values[candidate.vreg].crossed_calls : loop.calls;
        if (candidate.allowed == 0 || !has_calls) continue;
        if (!liveness_.runs_often(calls, index)) {
            candidate.allowed &= ~file_.callee_saved;
        } else if (scarce-- > 0) {
            candidate.allowed &= file_.callee_saved;
        } else {
            candidate.allowed &= candidate.weight > calls * 1.5F ? ~file_.callee_saved : 0;
        }
    }
}

void Allocator::place_candidates(std::span<Candidate> candidates) {
    auto place = [&](Candidate& candidate, Register reg) {
        candidate.allowed = 0;
        if (candidate.phi != nullptr) return place_phi(*candidate.phi, reg);
        assign(candidate.vreg, reg, candidate.dirty);
    };
    for (Candidate& candidate : candidates) {
        if (candidate.current == no_register) continue;
        if ((candidate.allowed & ~occupied_ & bit(candidate.current)) != 0) place(candidate, candidate.current);
    }
    for (Candidate& candidate : candidates) {
        RegisterSet free = candidate.allowed & ~occupied_;
        if (free == 0) continue;
        if ((free & ~file_.callee_saved) != 0) free &= ~file_.callee_saved;
        place(candidate, choose(candidate.vreg, free));
    }
}

std::span<Resident> Allocator::snapshot(RegisterSet registers) {
    std::span<Resident> residents = machine_.arena.array<Resident>(std::popcount(registers));
    for (Resident& resident : residents) {
        Register reg = lowest(registers);
        registers &= registers - 1;
        resident = {holder_[reg], reg, (dirty_ & bit(reg)) != 0};
    }
    return residents;
}

}  // namespace kiln::backend
