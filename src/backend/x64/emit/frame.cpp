#include "backend/x64/emit/emitter.hpp"
#include "support/error.hpp"

namespace kiln::backend::x64 {

Frame::Frame(const Selection& selection) {
    const MachineFunction& machine = selection.machine;
    const ir::Function& function = selection.function;
    const FrameNeeds& needs = selection.frame;
    saved = needs.saves_all_registers ? callee_saved : callee_saved & machine.used_registers;
    saved_bytes = 8 * std::popcount(saved);

    uint64_t depth = saved_bytes;
    auto reserve = [&](uint32_t bytes) {
        constexpr uint64_t largest_frame = 1 << 30;
        depth = align_up(depth + bytes, bytes >= 16 ? 16 : 8);
        if (depth > largest_frame) fail("a method's locals take more than {} bytes", largest_frame);
        return -static_cast<int32_t>(depth);
    };
    if (needs.allocates_stack && needs.has_pads) stack_pointer_offset = reserve(8);
    spill_offsets = machine.arena.array<int32_t>(machine.spill_slots.size());
    for (size_t i = 0; i < spill_offsets.size(); ++i) spill_offsets[i] = reserve(machine.spill_slots[i].size);

    // Small slots first, as short displacements reach them there.
    slot_offsets = machine.arena.array<int32_t>(function.slots.size());
    for (bool large : {false, true}) {
        for (uint32_t i = 0; i < slot_offsets.size(); ++i) {
            uint32_t bytes = std::max(function.slots[i].layout->size, 1U);
            bool is_used = needs.used_slots[i] || i == function.filter_context_slot;
            if (is_used && large == (bytes > 32)) slot_offsets[i] = reserve(bytes);
        }
    }
    outgoing_bytes = static_cast<int32_t>(align_up(needs.outgoing_bytes, 16));
    size = static_cast<int32_t>(align_up(depth, 16)) + outgoing_bytes;
}

}  // namespace kiln::backend::x64
