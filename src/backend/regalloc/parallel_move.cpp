#include "backend/regalloc/allocator.hpp"

namespace kiln::backend {

/// A number that identifies the storage of a location. All rematerialised values have key 0, which is never written.
uint32_t ParallelMove::key_of(Location location) const {
    if (location.in_register()) return 1U + location.reg;
    uint32_t slot = machine_.vregs[location.vreg].spill_slot;
    return slot == no_index ? 0 : static_cast<uint32_t>(1 + max_registers + slot);
}

void ParallelMove::append(std::span<Move> moves) {
    if (moves.empty()) return;
    // One more for the scratch slot.
    readers_.resize(machine_.arena, static_cast<uint32_t>(2 + max_registers + machine_.spill_slots.size()), 0);
    for (const Move& move : moves) ++readers_[key_of(move.from)];
    while (!moves.empty()) {
        size_t left = 0;
        for (const Move& move : moves) {
            uint32_t to = key_of(move.to);
            uint32_t from = key_of(move.from);
            if (to != from && readers_[to] != 0) {
                moves[left++] = move;
                continue;
            }
            if (to != from) machine_.moves.push_back(machine_.arena, move);
            --readers_[from];
        }
        if (left == moves.size()) break_cycle(moves);
        moves = moves.first(left);
    }
}

/// Every move is in a cycle, and so each location has one reader.
void ParallelMove::break_cycle(std::span<Move> moves) {
    Move& first = moves[0];
    if (first.to.in_register() && first.from.in_register()) {
        machine_.moves.push_back(machine_.arena, {first.to, first.from, first.before, first.type, true});
        for (Move& move : moves.subspan(1)) {
            if (move.from.reg == first.to.reg) move.from.reg = first.from.reg;
        }
        first.from.reg = first.to.reg;
        return;
    }
    if (scratch_ == no_vreg) {
        scratch_ = machine_.add_vreg({.type = ir::Type::v256, .spill_slot = machine_.spill_slots.size()});
        machine_.spill_slots.push_back(machine_.arena, {ir::size_of(ir::Access::v256)});
    }
    machine_.moves.push_back(machine_.arena, {{scratch_}, first.from, first.before, first.type});
    --readers_[key_of(first.from)];
    first.from = {scratch_};
    ++readers_[key_of(first.from)];
}

}  // namespace kiln::backend
