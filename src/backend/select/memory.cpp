// Memory operands, the write barrier, and copying and zeroing blocks.

#include <algorithm>
#include <cstring>

#include "backend/select/common_selector.hpp"

namespace kiln::backend {

namespace {

constexpr uint32_t most_unrolled_bytes = 256;
constexpr uint32_t most_looped_bytes = 1024;

/// Copies whole words, so that no reference is ever torn. `memcpy` does not promise that.
void copy_words(uint64_t* to, const uint64_t* from, size_t count) {
    for (size_t i = 0; i < count; ++i)
        __atomic_store_n(to + i, __atomic_load_n(from + i, __ATOMIC_RELAXED), __ATOMIC_RELAXED);
}

void zero_words(uint64_t* to, size_t count) {
    for (size_t i = 0; i < count; ++i) __atomic_store_n(to + i, 0, __ATOMIC_RELAXED);
}

void record_stores(const gc::CardTable* cards, const void* address, size_t size) {
    cards->record_stores(address, size);
}

}  // namespace

void CommonSelector::absorb_constants(Value& value, int64_t& displacement) const {
    while (at(value).op == Op::add && is_immediate(at(value).b()) && is_small(displacement + number(at(value).b()))) {
        displacement += number(at(value).b());
        value = at(value).a();
    }
}

Part CommonSelector::memory(Address address, uint8_t size) {
    Part part = memory(Form::based, address.displacement, size);
    if (address.index != ir::no_value) {
        part.index = operand(vreg_of(address.index), Role::use, address.scale).main;
        part.index.form = static_cast<uint8_t>(Form::index);
        part.index.immediate = static_cast<int32_t>(address.extension);
    }
    const Inst& base = at(address.base);
    if (base.op == Op::slot) {
        frame_.used_slots[base.imm] = true;
        part.main.form = static_cast<uint8_t>(Form::slot);
        part.main.vreg = static_cast<Vreg>(base.imm);
    } else if (base.op == Op::thread) {
        part.main.form = static_cast<uint8_t>(Form::thread);
    } else if (address.base != ir::no_value) {
        part.main.vreg = vreg_of(address.base);
        part.main.role = Role::use;
    }
    return part;
}

bool CommonSelector::is_private(Value address) const {
    int64_t ignored = 0;
    absorb_constants(address, ignored);
    return at(address).op == Op::slot || at(address).op == Op::thread;
}

bool CommonSelector::needs_barrier(const Inst& inst) const {
    return !inst.no_barrier && inst.space != ir::Space::statics && !is_private(inst.a());
}

void CommonSelector::emit_barrier(Part address) {
    emit(Macro::barrier, {operand(new_vreg(Type::i64), Role::def), address});
}

void CommonSelector::select_copy(const Inst& inst) {
    const ir::Layout& layout = inst.layout();
    if (layout.has_references) release_before(inst);
    if (layout.size > most_looped_bytes) {
        const void* function = layout.has_references ? reinterpret_cast<const void*>(&copy_words)
                                                     : reinterpret_cast<const void*>(&std::memmove);
        Vreg count = constant(Type::i64, layout.has_references ? layout.size / 8 : layout.size);
        call_helper(function, {vreg_of(inst.a()), vreg_of(inst.b()), count});
    } else if (layout.size > most_unrolled_bytes) {
        emit(Macro::copy_loop, {temporary(), use(inst.a()), use(inst.b())}, layout.size);
    } else {
        copy_unrolled(inst);
    }
    if (!layout.has_references || !needs_barrier(inst)) return;
    if (layout.size > most_looped_bytes) {
        Vreg cards = constant(Type::i64, reinterpret_cast<int64_t>(&selection_.stubs.cards()));
        return call_helper(reinterpret_cast<const void*>(&record_stores),
                           {cards, vreg_of(inst.a()), constant(Type::i64, layout.size)});
    }
    // Every card from the first reference to the last.
    uint32_t first = layout.leaves.empty() ? 0 : layout.size;
    uint32_t last = layout.leaves.empty() ? layout.size - 8 : 0;
    for (const ir::Leaf& leaf : layout.leaves) {
        if (leaf.access != ir::Access::ref) continue;
        first = std::min(first, leaf.offset);
        last = leaf.offset;
    }
    Part to = memory_at(inst.a(), 0, 8);
    for (uint32_t offset = first; offset < last; offset += 1U << gc::CardTable::card_shift)
        emit_barrier(to.plus(offset));
    emit_barrier(to.plus(last));
}

void CommonSelector::select_zero(const Inst& inst) {
    const ir::Layout& layout = inst.layout();
    if (layout.size > most_looped_bytes && layout.has_references) {
        call_helper(reinterpret_cast<const void*>(&zero_words),
                    {vreg_of(inst.a()), constant(Type::i64, layout.size / 8)});
    } else if (layout.size > most_looped_bytes) {
        call_helper(reinterpret_cast<const void*>(&std::memset),
                    {vreg_of(inst.a()), constant(Type::i32, 0), constant(Type::i64, layout.size)});
    } else if (layout.size > most_unrolled_bytes) {
        emit(Macro::zero_loop, {temporary(), use(inst.a())}, layout.size);
    } else {
        zero_unrolled(inst);
    }
}

}  // namespace kiln::backend
