#include "backend/regalloc/allocator.hpp"

#include <algorithm>
#include <utility>

#include "support/error.hpp"

namespace kiln::backend {

namespace {

/// A block must have at least this weight to justify saving another callee-saved register in the prologue.
constexpr float worth_a_push = 0.4F;

bool dies(const Operand& operand) { return operand.next_use == never_used; }

}  // namespace

void allocate_registers(MachineFunction& machine, const RegisterFile& registers) {
    Allocation allocation{machine, Liveness(machine), machine.arena.array<BlockState>(machine.blocks.size()),
                          machine.arena.array<SpillCost>(machine.vregs.size())};
    Allocator(allocation, registers).run();
    resolve_edges(allocation);
    clear_dead_values(allocation, registers);
}

Allocator::Allocator(Allocation& allocation, const RegisterFile& file)
    : allocation_(allocation),
      machine_(allocation.machine),
      liveness_(allocation.liveness),
      file_(file),
      parallel_(machine_),
      values_(machine_.arena.array<State>(machine_.vregs.size())),
      loop_phis_(machine_.arena.array<RegisterSet>(machine_.loops.size())) {
    machine_.moves.reserve(machine_.arena, machine_.instructions.size() / 2 + 8);
}

void Allocator::run() {
    for (block_ = 0; block_ < machine_.blocks.size(); ++block_) {
        position_ = block().instructions.first;
        enter_block();
        block().moves.first = machine_.moves.size();
        for (; position_ < block().instructions.end; ++position_) allocate(machine_.instructions[position_]);
        block().moves.end = machine_.moves.size();
        allocation_.states[block_].exit = snapshot(occupied_);
        while (occupied_ != 0) release(lowest(occupied_));
    }
}

void Allocator::allocate(Instruction& instruction) {
    std::span<Operand> operands = machine_.operands_of(instruction);
    pinned_ = 0;
    if (instruction.clobbers != 0) satisfy_fixed(instruction, operands);
    if (operands.empty()) return;
    load_uses(operands);
    for (Operand& operand : operands) {
        if (operand.role == Role::early_def) define(operand, take(operand.vreg));
    }
    if (operands[0].role == Role::tied_def) tie(instruction, operands);
    RegisterSet sources = release_dying(operands);
    for (Operand& operand : operands) {
        if (operand.role == Role::def) define(operand, take(operand.vreg, instruction.reuses_source ? sources : 0));
        if (operand.role == Role::fixed_def) define(operand, operand.reg);
    }
    for (const Operand& operand : operands) {
        if (is_def(operand.role) && dies(operand)) release(operand.reg);
    }
}

/// Moves the fixed operands into their registers, and all live values out of the clobbered ones, which it leaves
/// pinned.
void Allocator::satisfy_fixed(const Instruction& instruction, std::span<Operand> operands) {
    pending_moves_.clear();
    RegisterSet dying = 0;
    RegisterSet still_needed = 0;
    pinned_ = instruction.clobbers;
    for (const Operand& operand : operands) {
        if (!is_use(operand.role)) continue;
        Location from = location_of(operand.vreg);
        RegisterSet source = from.in_register() ? bit(from.reg) : 0;
        pinned_ |= source;
        if (operand.role != Role::fixed_use) {
            still_needed |= source;
            continue;
        }
        values_[operand.vreg].next_use = operand.next_use;
        if (dies(operand)) dying |= source;
        if (from.reg == operand.reg) continue;
        ir::Type type = machine_.vregs[operand.vreg].type;
        pending_moves_.push_back(machine_.arena, {{operand.vreg, operand.reg}, from, position_, type});
    }
    for (dying &= ~still_needed; dying != 0; dying &= dying - 1) release(lowest(dying));
    vacate(occupied_ & instruction.clobbers, instruction.is_call);
    parallel_.append(pending_moves_.span());
    pinned_ = instruction.clobbers;
}

/// Moves values to registers that are not pinned, those needed soonest first, and spills the rest.
void Allocator::vacate(RegisterSet registers, bool for_call) {
    while (registers != 0) {
        Register best = no_register;
        uint32_t nearest = never_used;
        for (RegisterSet rest = registers; rest != 0; rest &= rest - 1) {
            Register reg = lowest(rest);
            Vreg vreg = holder_[reg];
            // A value whose spill slot is up to date is dropped at a call: moving it would cost as much as reloading
            // it.
            bool movable = !machine_.vregs[vreg].is_rematerializable() && (!for_call || (dirty_ & bit(reg)) != 0);
            if (!movable || free_for(vreg) == 0) {
                spill(reg);
                registers &= ~bit(reg);
            } else if (std::has_single_bit(registers)) {
                best = reg;
            } else if (uint32_t distance = distance_to_use(vreg); best == no_register || distance < nearest) {
                best = reg;
                nearest = distance;
            }
        }
        if (best == no_register) return;
        Vreg vreg = holder_[best];
        Register target = choose(vreg, free_for(vreg));
        bool dirty = (dirty_ & bit(best)) != 0;
        add_move({vreg, target}, {vreg, best});
        release(best);
        assign(vreg, target, dirty);
        registers &= ~bit(best);
    }
}

void Allocator::load_uses(std::span<Operand> operands) {
    auto is_flexible = [](const Operand& operand) {
        return operand.role == Role::use || operand.role == Role::use_or_home;
    };
    bool all_present = true;
    for (Operand& operand : operands) {
        if (!is_flexible(operand)) continue;
        State& state = values_[operand.vreg];
        state.next_use = operand.next_use;
        operand.reg = state.reg;
        if (state.reg == no_register) {
            all_present = false;
        } else {
            pinned_ |= bit(state.reg);
        }
    }
    if (all_present) return;
    for (Operand& operand : operands) {
        if (!is_flexible(operand)) continue;
        if (values_[operand.vreg].reg == no_register) {
            constexpr Position soon = 16;
            bool used_again = operand.next_use - position_ < soon && std::popcount(free_for(operand.vreg)) > 2;
            if (operand.role == Role::use_or_home && !used_again) continue;
            Register reg = take(operand.vreg);
            add_move({operand.vreg, reg}, {operand.vreg});
            assign(operand.vreg, reg, false);
            pinned_ |= bit(reg);
        }
        operand.reg = values_[operand.vreg].reg;
    }
}

void Allocator::tie(Instruction& instruction, std::span<Operand> operands) {
    Operand& result = operands[0];
    Operand& source = operands[1];
    auto can_overwrite = [](const Operand& operand) { return operand.reg != no_register && dies(operand); };
    if (instruction.commutative && can_overwrite(operands[2]) &&
        (!can_overwrite(source) || operands[2].reg == hint_of(result.vreg))) {
        std::swap(source.vreg, operands[2].vreg);
        std::swap(source.reg, operands[2].reg);
        std::swap(source.next_use, operands[2].next_use);
        instruction.exchanged = true;
    }
    if (can_overwrite(source)) {
        release(source.reg);
    } else {
        Register reg = take(result.vreg);
        add_move({source.vreg, reg}, {source.vreg, source.reg});
        source.reg = reg;
    }
    define(result, source.reg);
}

/// Frees the registers of the values whose last use this is, and returns them.
RegisterSet Allocator::release_dying(std::span<Operand> operands) {
    RegisterSet released = 0;
    for (const Operand& operand : operands) {
        if (!is_use(operand.role) || !dies(operand)) continue;
        Register reg = values_[operand.vreg].reg;
        if (reg == no_register) continue;
        release(reg);
        released |= bit(reg);
    }
    pinned_ &= ~released;
    return released;
}

void Allocator::define(Operand& operand, Register reg) {
    operand.reg = reg;
    assign(operand.vreg, reg, true);
    values_[operand.vreg].next_use = operand.next_use;
    pinned_ |= bit(reg);
    Vreg coalesce_with = liveness_.values[operand.vreg].coalesce_with;
    if (liveness_.values[coalesce_with].is_phi && hint_of(coalesce_with) == no_register)
        liveness_.values[coalesce_with].hint = reg;
}

Register Allocator::hint_of(Vreg vreg) const {
    constexpr int farthest = 6;
    for (int step = 0; step < farthest && vreg != no_vreg; ++step) {
        const Liveness::Value& value = liveness_.values[vreg];
        if (value.hint != no_register) return value.hint;
        vreg = value.coalesce_with;
    }
    return no_register;
}

RegisterSet Allocator::free_for(Vreg vreg) const {
    RegisterSet free = file_.allocatable[bank(vreg)] & ~occupied_ & ~pinned_;
    return block().weight < worth_a_push ? free & (~file_.callee_saved | machine_.used_registers) : free;
}

/// The best register in `among`, which is not empty. The value's own hint comes first, and then the `liked` registers.
Register Allocator::choose(Vreg vreg, RegisterSet among, RegisterSet liked) const {
    auto narrow = [&](RegisterSet preferred) {
        if ((among & preferred) != 0) among &= preferred;
    };
    const Liveness::Value& value = liveness_.values[vreg];
    bool crosses_calls = value.crossed_calls * 4 > block().weight;
    // In the entry block, avoid a callee-saved register that is not in use yet. The first call moves the value into
    // one, so that shrink-wrapping can leave the paths without calls frameless.
    if (crosses_calls) narrow(file_.callee_saved & (value.block == 0 ? machine_.used_registers : ~RegisterSet{0}));
    if (Register hint = hint_of(vreg); hint != no_register && (among & bit(hint)) != 0) return hint;
    narrow(liked);
    narrow(~file_.callee_saved | machine_.used_registers);
    narrow(~reserved_);
    narrow(~file_.callee_saved);
    // Instructions with fixed operands need the low registers, so long live ranges avoid them.
    bool stays_long =
        value.is_global && !machine_.vregs[vreg].is_rematerializable() && (among & file_.callee_saved) == 0;
    return stays_long ? highest(among) : lowest(among);
}

Register Allocator::take(Vreg vreg, RegisterSet liked) {
    RegisterSet free = free_for(vreg);
    return free != 0 ? choose(vreg, free, liked) : evict(bank(vreg));
}

/// Spills the value whose next use is farthest (Belady's rule), preferring those that need no store.
Register Allocator::evict(size_t bank) {
    RegisterSet usable = file_.allocatable[bank] & ~pinned_;
    KILN_CHECK(usable != 0);
    if ((usable & occupied_) == 0) return lowest(usable);
    Register victim = no_register;
    uint64_t farthest = 0;
    for (RegisterSet rest = usable & occupied_; rest != 0; rest &= rest - 1) {
        Register reg = lowest(rest);
        Vreg vreg = holder_[reg];
        uint64_t cheapness = machine_.vregs[vreg].is_rematerializable() ? 8 : (dirty_ & bit(reg)) == 0 ? 2 : 1;
        uint64_t score = (uint64_t{distance_to_use(vreg)} + 1) * cheapness;
        if (score <= farthest) continue;
        victim = reg;
        farthest = score;
    }
    spill(victim);
    return victim;
}

/// The approximate number of instructions until the value's next use, ignoring uses on cold paths. Each loop exit on
/// the way adds a large penalty.
uint32_t Allocator::distance_to_use(Vreg vreg) {
    constexpr uint32_t loop_exit = 1 << 20;
    if (values_[vreg].next_use == not_computed) find_first_uses();
    if (values_[vreg].next_use < used_in_later_block) return values_[vreg].next_use - position_;
    float weight = block().weight / 8;
    uint32_t penalty = 0;
    for (uint32_t loop = block().loop; loop != no_index; loop = machine_.loops[loop].parent) {
        Range positions = machine_.positions_of(machine_.loops[loop]);
        Position use = liveness_.reaches_weight(vreg, {position_, positions.end}, weight);
        if (use != never_used) return penalty + (use - position_);
        if (!machine_.loops[loop].blocks.contains(liveness_.values[vreg].block)) {
            use = liveness_.reaches_weight(vreg, positions, weight);
            if (use != never_used) return penalty + (positions.end - position_) + (use - positions.first);
        }
        penalty = std::min(penalty + loop_exit, loop_exit * 64);
        weight /= 8;
    }
    Position use = liveness_.reaches_weight(vreg, {position_, never_used}, weight);
    return use == never_used ? loop_exit * 128 : penalty + (use - position_);
}

void Allocator::assign(Vreg vreg, Register reg, bool dirty) {
    holder_[reg] = vreg;
    values_[vreg].reg = reg;
    occupied_ |= bit(reg);
    dirty_ = dirty ? dirty_ | bit(reg) : dirty_ & ~bit(reg);
    machine_.used_registers |= bit(reg);
}

void Allocator::release(Register reg) {
    values_[holder_[reg]].reg = no_register;
    occupied_ &= ~bit(reg);
}

void Allocator::spill(Register reg) {
    Vreg vreg = holder_[reg];
    if ((dirty_ & bit(reg)) != 0) {
        add_move({vreg}, {vreg, reg});
        allocation_.spills[vreg].add_store(block().weight);
    }
    release(reg);
}

void Allocator::add_move(Location to, Location from) {
    machine_.moves.push_back(machine_.arena, {to, from, position_, machine_.vregs[from.vreg].type});
}

}  // namespace kiln::backend
