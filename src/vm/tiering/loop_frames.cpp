#include "vm/tiering/loop_frames.hpp"

#include <algorithm>

#include "vm/threads/thread.hpp"
#include "vm/tiering/engine.hpp"
#include "vm/tiering/import_environment.hpp"
#include "vm/tiering/marked_code.hpp"
#include "vm/tiering/translation.hpp"

namespace kiln::vm {

namespace {

std::vector<Extent> needed_at(Thread& thread, Method* method, const interp::Code& code, uint32_t il_offset) {
    Arena arena;
    const std::span<const bool> dead = ImportEnvironment(thread, arena, &code).dead_variables(method, il_offset);
    const std::span<const Extent> slots = loops_of(method, code).frame_slots;
    std::vector<Extent> needed;
    for (uint32_t i = 0; i < slots.size(); ++i) {
        if (i >= dead.size() || !dead[i]) needed.push_back(slots[i]);
    }
    std::ranges::sort(needed, {}, &Extent::offset);
    return needed;
}

LoopEntry* new_loop_entry(Thread& thread, Method* method, interp::Code& code, uint32_t il_offset, LoopEntry* next) {
    const std::vector<Extent> needed = needed_at(thread, method, code, il_offset);
    const auto make = [&](Arena& memory) {
        return new (memory.allocate(sizeof(LoopEntry))) LoopEntry{
            {nullptr, types::CallableKind::other}, il_offset, Progress::idle, memory.copy<Extent>(needed), next, &code};
    };
    Translation* translation = translation_of(code);
    if (translation == nullptr) return owner_of(method).with_arena(make);
    const std::lock_guard lock(translation->mutex);
    return make(translation->memory);
}

/// Whether a live slot points into a temporary of the frame, as after `unbox` of a nullable value.
bool points_to_temporary(const interp::Frame& frame, std::span<const Extent> needed) {
    const uint32_t size = interp::size_above_base(*frame.code);
    for (const Extent holder : needed) {
        for (uint32_t at = holder.offset; at < holder.offset + holder.size; at += sizeof(uintptr_t)) {
            const uintptr_t target =
                load_unaligned<uintptr_t>(frame.base + at) - reinterpret_cast<uintptr_t>(frame.base);
            const auto holds_target = [&](Extent extent) { return target - extent.offset < extent.size; };
            if (target < size && std::ranges::none_of(needed, holds_target)) return true;
        }
    }
    return false;
}

/// OSR code clears the mark before it does anything else; see `importer::Replacement`.
constexpr uint32_t not_started = UINT32_MAX;

std::byte* mark_in(const interp::Frame& frame, Method* method) {
    const auto last_slot = static_cast<uint32_t>(loops_of(method, *frame.code).stays_in_frame.size() - 1);
    return frame.base + interp::slot_offset(*frame.code, last_slot);
}

}  // namespace

std::span<const Extent> slots_kept_at_loops(const ir::Function& function, const interp::Code& code,
                                            const importer::Outcome& outcome, Arena& arena) {
    const auto count = static_cast<uint32_t>(outcome.stays_in_frame.size());
    if (count == 0) return {};
    const auto extent_of = [&](uint32_t slot) {
        return Extent{interp::slot_offset(code, slot), align_up<uint32_t>(function.slots[slot].layout->size, 8)};
    };
    std::vector<Extent> slots;
    for (uint32_t slot = 0; slot < count; ++slot) slots.push_back(extent_of(slot));
    if (function.filter_context_slot != ir::no_slot) slots.push_back(extent_of(function.filter_context_slot));
    for (uint32_t slot = count; outcome.allocates_on_stack && slot < function.slots.size(); ++slot) {
        const bool may_be_allocated = !function.slots[slot].layout->has_references;
        if (may_be_allocated && slot != function.filter_context_slot) slots.push_back(extent_of(slot));
    }
    return arena.copy<Extent>(slots);
}

LoopEntry& loop_entry_at(Thread& thread, Method* method, const interp::Frame& frame) {
    const uint32_t il_offset = interp::sites(*frame.code)[interp::current_site(frame)].il_offset;
    std::atomic<LoopEntry*>& list = loops_of(method, *frame.code).loop_entries;
    LoopEntry* first = list.load(std::memory_order_acquire);
    while (true) {
        for (LoopEntry* entry = first; entry != nullptr; entry = entry->next) {
            if (entry->il_offset == il_offset) return *entry;
        }
        LoopEntry* made = new_loop_entry(thread, method, *frame.code, il_offset, first);
        if (list.compare_exchange_strong(first, made, std::memory_order_acq_rel)) return *made;
    }
}

void clear_dead_values(interp::Frame& frame, const LoopEntry& loop) {
    const MarkedCode* marked = marks_of(*frame.code);
    const bool may_be_shown = marked != nullptr && current_thread().runtime.options().debuggable;
    if (may_be_shown || points_to_temporary(frame, loop.needed)) return;
    std::byte* next = frame.base;
    for (const Extent kept : loop.needed) {
        std::fill(next, frame.base + kept.offset, std::byte{0});
        next = frame.base + kept.offset + kept.size;
    }
    std::fill(next, frame.base + interp::size_above_base(*frame.code), std::byte{0});
}

void give_away(interp::Frame& frame, Method* method) {
    frame.replaced = true;
    store_unaligned(mark_in(frame, method), not_started);
}

void take_back(Thread& thread, interp::Frame& frame, Method* method, LoopEntry& loop) {
    const auto mark = load_unaligned<uint32_t>(mark_in(frame, method));
    if (mark == 0) return;
    frame.replaced = false;
    if (mark == not_started) return;
    if ((mark & importer::Replacement::side_exit) != 0)
        return interp::move_to_mark(frame, mark - importer::Replacement::side_exit - 1);
    ++loops_of(method, *frame.code).times_handed_back;
    if (const void* discarded = loop.callable.entry.exchange(nullptr)) {
        Engine& engine = thread.runtime.engine();
        engine.retired_code().add(*engine.code_map().find(static_cast<const std::byte*>(discarded) + 1));
        loop.progress = Progress::idle;
    }
    interp::move_to_loop(frame, mark - 1);
}

}  // namespace kiln::vm
