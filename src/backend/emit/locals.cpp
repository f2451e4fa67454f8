#include "backend/emit/locals.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace kiln::backend {

Locals::Locals(const Selection& selection, Side side, uint32_t taken) {
    const MachineFunction& machine = selection.machine;
    const ir::Function& function = selection.function;
    const FrameNeeds& needs = selection.frame;
    const RegisterSet callee_saved = selection.convention.registers.callee_saved;
    saved = needs.saves_all_registers ? callee_saved : callee_saved & machine.used_registers;
    saved_bytes = 8 * std::popcount(saved);

    uint64_t depth = taken + saved_bytes;
    auto reserve = [&](uint32_t bytes) {
        constexpr uint64_t largest_frame = 1 << 30;
        const uint64_t alignment = bytes >= 16 ? 16 : 8;
        const uint64_t start = align_up(depth, alignment);
        depth = side == Side::below ? align_up(depth + bytes, alignment) : start + bytes;
        if (depth > largest_frame) fail("a method's locals take more than {} bytes", largest_frame);
        return side == Side::below ? -static_cast<int32_t>(depth) : static_cast<int32_t>(start);
    };
    if (needs.allocates_stack && needs.has_pads) stack_pointer_offset = reserve(8);
    spill_offsets = machine.arena.array<int32_t>(machine.spill_slots.size());
    for (size_t i = 0; i < spill_offsets.size(); ++i) spill_offsets[i] = reserve(machine.spill_slots[i].size);

    slot_offsets = machine.arena.array<int32_t>(function.slots.size());
    for (bool large : {false, true}) {
        for (uint32_t i = 0; i < slot_offsets.size(); ++i) {
            uint32_t bytes = std::max(function.slots[i].layout->size, 1U);
            bool is_used = needs.used_slots[i] || i == function.filter_context_slot;
            if (is_used && large == (bytes > 32)) slot_offsets[i] = reserve(bytes);
        }
    }
    outgoing_bytes = static_cast<int32_t>(align_up(needs.outgoing_bytes, 16));
    extent = static_cast<int32_t>(align_up(depth, 16));
}

}  // namespace kiln::backend
