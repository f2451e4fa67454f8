#include "backend/regalloc/liveness.hpp"

#include <algorithm>

namespace kiln::backend {

Liveness::Liveness(MachineFunction& machine)
    : values(machine.arena.array<Value>(machine.vregs.size())),
      loops(machine.arena.array<Loop>(machine.loops.size())),
      live_in(machine.arena.array<ArenaVector<Vreg>>(machine.blocks.size())),
      machine_(machine),
      pending_(machine.arena.array<Pending>(machine.vregs.size())) {
    find_definitions();
    if (machine.blocks.size() > 1) collect_uses();
    for (Vreg vreg = 1; vreg < values.size(); ++vreg) {
        if (values[vreg].uses.empty()) continue;
        machine.vregs[vreg].is_rematerializable() ? spread_over_loops(vreg) : spread(vreg);
    }
    for (uint32_t block = machine.blocks.size(); block-- > 0;) scan_backward(block);
}

/// Also counts each value's uses, and sums up the loops' calls and clobbers.
void Liveness::find_definitions() {
    for (uint32_t index = 0; index < machine_.blocks.size(); ++index) {
        const MachineBlock& block = machine_.blocks[index];
        for (const Phi& phi : block.phis) {
            values[phi.vreg].defined_at = block.instructions.first;
            values[phi.vreg].block = index;
            values[phi.vreg].is_global = values[phi.vreg].is_phi = true;
            for (Vreg input : phi.inputs) {
                ++values[input].uses.end;
                values[input].is_global = true;
            }
        }
        float calls = 0;
        RegisterSet clobbers = 0;
        for (Position position = block.instructions.first; position < block.instructions.end; ++position) {
            const Instruction& instruction = machine_.instructions[position];
            if (instruction.is_call) {
                calls += block.weight;
            } else {
                clobbers |= instruction.clobbers;
            }
            for (const Operand& operand : machine_.operands_of(instruction)) {
                if (is_def(operand.role)) {
                    values[operand.vreg].defined_at = position;
                    values[operand.vreg].block = index;
                } else if (is_use(operand.role)) {
                    ++values[operand.vreg].uses.end;
                    values[operand.vreg].last_use = position;
                    values[operand.vreg].is_global |= values[operand.vreg].block != index;
                }
            }
        }
        for (uint32_t loop = block.loop; loop != no_index; loop = machine_.loops[loop].parent) {
            loops[loop].calls += calls;
            if (runs_often(block.weight, loop)) loops[loop].clobbers |= clobbers;
        }
    }
    if (machine_.blocks.size() > 1) return;
    for (Value& value : values) value.uses = {};
}

/// Visits (value, position, block, weight) in order of position. A phi uses its input at the end of the predecessor.
template <class Visit>
void Liveness::for_each_use(Visit visit) const {
    for (uint32_t index = 0; index < machine_.blocks.size(); ++index) {
        const MachineBlock& block = machine_.blocks[index];
        for (Position position = block.instructions.first; position < block.instructions.end; ++position) {
            for (const Operand& operand : machine_.operands_of(machine_.instructions[position])) {
                if (!is_use(operand.role)) continue;
                visit(operand.vreg, position, index, operand.role == Role::use ? block.weight : block.weight * 0.75F);
            }
        }
        for (const Edge& edge : block.successors) {
            for (const Phi& phi : machine_.blocks[edge.to].phis) {
                Vreg input = phi.inputs[edge.input];
                visit(input, block.instructions.end - 1, index,
                      machine_.vregs[input].is_rematerializable() ? 0 : edge.weight);
            }
        }
    }
}

void Liveness::collect_uses() {
    uint32_t total = 0;
    for (Value& value : values) {
        uint32_t room = value.is_global ? value.uses.end + 1 : 0;
        value.uses = {total, total};
        total += room;
    }
    uses_ = machine_.arena.array<Use>(total);
    for_each_use([&](Vreg vreg, Position position, uint32_t block, float weight) {
        Value& value = values[vreg];
        if (!value.is_global) return;
        Use* use = &uses_[value.uses.end++];
        use->position = position;
        use->block = block;
        use[1].weight_before = use->weight_before + weight;
    });
}

/// Marks the value live into each block on a path from its definition to a use.
void Liveness::spread(Vreg vreg) {
    const Value& value = values[vreg];
    auto reach = [&](uint32_t block) {
        if (block == value.block || (!live_in[block].empty() && live_in[block].back() == vreg)) return;
        if (live_in[block].empty()) live_in[block].reserve(machine_.arena, 8);
        live_in[block].push_back(machine_.arena, vreg);
        worklist_.push_back(machine_.arena, block);
    };
    for (uint32_t use = value.uses.first; use < value.uses.end; ++use) reach(uses_[use].block);
    while (!worklist_.empty()) {
        uint32_t block = worklist_.back();
        worklist_.pop_back();
        for (const Edge* edge : machine_.blocks[block].predecessors) reach(edge->from);
    }
}

/// Makes a rematerialisable value live throughout each small innermost loop without hot calls that uses it often.
void Liveness::spread_over_loops(Vreg vreg) {
    constexpr uint32_t most_blocks = 64;
    uint32_t done = no_index;
    for (uint32_t index = values[vreg].uses.first; index < values[vreg].uses.end; ++index) {
        uint32_t loop = machine_.blocks[uses_[index].block].loop;
        if (loop == no_index || loop == done) continue;
        Range blocks = machine_.loops[loop].blocks;
        if (!machine_.loops[loop].is_innermost || blocks.end - blocks.first > most_blocks) continue;
        auto weight = static_cast<float>(uses_[index + 1].weight_before - uses_[index].weight_before);
        if (runs_often(loops[loop].calls, loop) || !runs_often(weight, loop)) continue;
        for (uint32_t block = blocks.first; block < blocks.end; ++block) live_in[block].push_back(machine_.arena, vreg);
        done = loop;
    }
}

void Liveness::begin_life(Vreg vreg, uint32_t block, Position next_use) {
    Pending& pending = pending_[vreg];
    if (pending.block != block) {
        pending.block = block;
        pending.calls_after = calls_after_;
        const VregInfo& info = machine_.vregs[vreg];
        live_count_[bank_of(info.type)] += !info.is_rematerializable();
    }
    pending.next_use = next_use;
}

void Liveness::end_life(Vreg vreg) {
    values[vreg].crossed_calls += calls_after_ - pending_[vreg].calls_after;
    pending_[vreg].block = no_index;
    --live_count_[bank_of(machine_.vregs[vreg].type)];
}

void Liveness::scan_exits(uint32_t block) {
    for (const Edge& edge : machine_.blocks[block].successors) {
        for (Vreg vreg : live_in[edge.to]) begin_life(vreg, block, used_in_later_block);
        for (const Phi& phi : machine_.blocks[edge.to].phis) {
            Vreg input = phi.inputs[edge.input];
            if (machine_.vregs[input].is_rematerializable()) continue;
            begin_life(input, block, used_in_later_block);
            if (values[input].coalesce_with == no_vreg || edge.to <= block) values[input].coalesce_with = phi.vreg;
        }
    }
}

void Liveness::scan_instruction(uint32_t block, Position position) {
    const Instruction& instruction = machine_.instructions[position];
    std::span<Operand> operands = machine_.operands_of(instruction);
    for (Operand& operand : operands) {
        if (operand.role == Role::none) continue;
        bool is_live = pending_[operand.vreg].block == block;
        operand.next_use = is_live ? pending_[operand.vreg].next_use : never_used;
        if (is_def(operand.role) && is_live) end_life(operand.vreg);
    }
    float weight = machine_.blocks[block].weight;
    if (instruction.is_call) calls_after_ += weight;
    bool hands_over = !operands.empty() && (instruction.reuses_source || operands[0].role == Role::tied_def);
    for (const Operand& operand : operands) {
        if (!is_use(operand.role)) continue;
        begin_life(operand.vreg, block, position);
        Value& value = values[operand.vreg];
        if (operand.role == Role::fixed_use) {
            if (value.block != no_index && weight * 4 >= machine_.blocks[value.block].weight) value.hint = operand.reg;
        } else if (hands_over && operand.next_use == never_used && value.coalesce_with == no_vreg) {
            value.coalesce_with = operands[0].vreg;
            hands_over = false;
        }
    }
    if (machine_.blocks[block].loop != no_index) note_pressure(operands);
}

void Liveness::note_pressure(std::span<const Operand> operands) {
    uint32_t temporaries[bank_count] = {};
    for (const Operand& operand : operands) {
        if (operand.role != Role::early_def && operand.role != Role::use) continue;
        const VregInfo& info = machine_.vregs[operand.vreg];
        temporaries[bank_of(info.type)] += operand.role == Role::early_def || info.is_rematerializable();
    }
    for (size_t bank = 0; bank < bank_count; ++bank) {
        peak_[bank] = std::max(peak_[bank], live_count_[bank] + temporaries[bank]);
    }
}

void Liveness::scan_backward(uint32_t index) {
    const MachineBlock& block = machine_.blocks[index];
    calls_after_ = 0;
    std::fill_n(live_count_, bank_count, 0);
    std::fill_n(peak_, bank_count, 0);
    scan_exits(index);
    for (Position position = block.instructions.end; position-- > block.instructions.first;) {
        scan_instruction(index, position);
    }
    record_pressure(index);
    for (Phi& phi : block.phis) phi.is_used = pending_[phi.vreg].block == index;
    if (calls_after_ == 0) return;
    for (Vreg vreg : live_in[index]) {
        if (!machine_.vregs[vreg].is_rematerializable()) end_life(vreg);
    }
    for (const Phi& phi : block.phis) {
        if (phi.is_used) end_life(phi.vreg);
    }
}

void Liveness::record_pressure(uint32_t index) {
    const MachineBlock& block = machine_.blocks[index];
    for (uint32_t loop = block.loop; loop != no_index; loop = machine_.loops[loop].parent) {
        if (!runs_often(block.weight, loop)) continue;
        for (size_t bank = 0; bank < bank_count; ++bank) {
            loops[loop].pressure[bank] = std::max(loops[loop].pressure[bank], peak_[bank]);
        }
    }
}

Position Liveness::last_use_in(Vreg vreg, Range positions) const {
    const Value& value = values[vreg];
    if (value.uses.empty()) return positions.contains(value.last_use) ? value.last_use : never_used;
    const Use* after = first_use_from(vreg, positions.end);
    bool is_used = after != &uses_[value.uses.first] && after[-1].position >= positions.first;
    return is_used ? after[-1].position : never_used;
}

const Liveness::Use* Liveness::first_use_from(Vreg vreg, Position position) const {
    Range range = values[vreg].uses;
    return std::partition_point(uses_.data() + range.first, uses_.data() + range.end,
                                [&](const Use& use) { return use.position < position; });
}

float Liveness::use_weight(Vreg vreg, Range positions) const {
    if (values[vreg].uses.empty()) return 0;
    return static_cast<float>(first_use_from(vreg, positions.end)->weight_before -
                              first_use_from(vreg, positions.first)->weight_before);
}

Position Liveness::reaches_weight(Vreg vreg, Range positions, float weight) const {
    if (values[vreg].uses.empty()) return never_used;
    const Use* first = first_use_from(vreg, positions.first);
    const Use* end = uses_.data() + values[vreg].uses.end;
    double goal = first->weight_before + weight;
    const Use* use = std::partition_point(first, end, [&](const Use& each) { return (&each)[1].weight_before < goal; });
    return use != end && use->position < positions.end ? use->position : never_used;
}

}  // namespace kiln::backend
