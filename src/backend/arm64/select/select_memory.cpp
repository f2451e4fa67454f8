// Loads and stores, and their order. Storing a reference where another thread may see it is a release, so that the
// object's type and fields are visible before the reference is.

#include <algorithm>
#include <bit>
#include <utility>

#include "backend/arm64/select/selector.hpp"
#include "ir/alignment.hpp"

namespace kiln::backend::arm64 {

namespace {

bool has_sign(ir::Access access) { return access == ir::Access::i8 || access == ir::Access::i16; }

bool may_be_misaligned(const ir::Function& function, const Inst& access) {
    return !ir::is_known_aligned(function, access.a(), access.imm, access.space, access.access());
}

}  // namespace

Selector::Selector(Selection& selection)
    : CommonSelector(selection), publishes_(function_.arena.array<bool>(function_.insts.size())) {
    auto is_vector = [](const Inst& inst) { return ir::is_vector(inst.type); };
    if (std::none_of(function_.insts.begin(), function_.insts.end(), is_vector)) kept_by_c_ = floats_kept_by_c;
    find_published();
}

/// A store without a barrier is to the caller's stack or to the newest object. It needs no order while that object is
/// still private.
bool Selector::publishes(const Inst& inst, bool is_fresh_one_published) const {
    const bool stores_references =
        inst.op == Op::copy ? inst.layout().has_references
                            : inst.op == Op::store && inst.access() == ir::Access::ref && !equals(inst.b(), 0);
    if (!stores_references || is_private(inst.a())) return false;
    if (!inst.no_barrier) return true;
    Value object = inst.a();
    while (at(object).op == Op::add) object = at(object).a();
    return is_fresh_one_published && (at(object).op == Op::allocate || at(object).op == Op::allocate_array);
}

void Selector::find_published() {
    // By block: whether the newest object is still private at its end.
    const std::span<bool> ends_private = function_.arena.array<bool>(machine_.blocks.size());
    for (uint32_t index = 0; index < machine_.blocks.size(); ++index) {
        const MachineBlock& block = machine_.blocks[index];
        bool is_published =
            std::ranges::any_of(block.predecessors, [&](Edge* edge) { return !ends_private[edge->from]; });
        for (Value value : function_.blocks[block.source].insts) {
            const Inst& inst = at(value);
            publishes_[value] = publishes(inst, is_published);
            is_published |= publishes_[value] || ir::has_any(inst.op, ir::atomic_op | ir::call_op);
            is_published &= inst.op != Op::allocate && inst.op != Op::allocate_array;
        }
        ends_private[index] = !is_published;
    }
}

Part Selector::unindexed(Value base, int64_t displacement, uint8_t size) {
    if (is_small(displacement)) {
        absorb_constants(base, displacement);
        return memory({.base = base, .displacement = displacement}, size);
    }
    const Vreg sum = new_vreg(Type::i64);
    encoded({defined(sum), use(base), used(constant(Type::i64, displacement))})->add(a64::x0, a64::x0, a64::x0);
    return memory_at_register(sum, size);
}

Part Selector::memory_at(Value base, int64_t displacement, uint8_t size) {
    if (is_small(displacement)) absorb_constants(base, displacement);
    if (displacement != 0 || !folds(base, Op::add)) return unindexed(base, displacement, size);
    Address address{.base = at(base).a(), .index = at(base).b()};
    if (is_modified(address.base, Modifiers::extensions) || at(address.index).op == Op::slot) {
        std::swap(address.base, address.index);
    }
    if (is_shift(address.index, Op::shl)) {
        if (shift_count(address.index) != static_cast<unsigned>(std::countr_zero(size)))
            return unindexed(base, 0, size);
        address.index = at(address.index).a();
        address.scale = size;
    }
    if (folds(address.index, Op::sext32)) {
        address.index = at(address.index).a();
        address.extension = Extension::sign32;
    }
    // A slot's offset is a displacement, so its address goes in a register, where a loop can keep it.
    Part part = memory(address, size);
    part.main = memory_at_register(vreg_of(address.base), size).main;
    return part;
}

Part Selector::memory_at_register(Vreg address, uint8_t size) const {
    Part part = operand(address, Role::use, size);
    part.main.form = static_cast<uint8_t>(Form::based);
    return part;
}

Part Selector::memory_in_register(const Inst& access) {
    const auto size = static_cast<uint8_t>(ir::size_of(access.access()));
    if (access.imm == 0) return memory_at_register(vreg_of(access.a()), size);
    const Vreg address = new_vreg(Type::i64);
    emit(Idiom::address, {defined(address), unindexed(access.a(), access.imm, size)});
    return memory_at_register(address, size);
}

void Selector::fence(a64::BarrierType ordered) { encoded({})->dmb(a64::InnerShareable, ordered); }

void Selector::extend_sign(Vreg value, ir::Access access) {
    const auto instruction = encoded({result(), used(value)});
    access == ir::Access::i8 ? instruction->sxtb(a64::w0, a64::w0) : instruction->sxth(a64::w0, a64::w0);
}

void Selector::select_load(const Inst& inst) {
    if (!inst.is_volatile || !ir::is_integer(inst.type)) {
        emit(Idiom::load, {result(), memory_of(inst)}, has_sign(inst.access()));
        if (inst.is_volatile) fence(a64::BarrierReads);
        return;
    }
    const Vreg loaded = has_sign(inst.access()) ? new_vreg(Type::i32) : vreg_of(current_);
    emit(Idiom::load_acquire, {defined(loaded), memory_in_register(inst)}, may_be_misaligned(function_, inst));
    if (has_sign(inst.access())) extend_sign(loaded, inst.access());
}

/// An immediate stands for the zero register.
Part Selector::stored(Value value, uint8_t size) {
    const Inst& inst = at(value);
    if (inst.op == Op::constant && inst.imm == 0) return immediate(0);
    const bool narrows = (inst.op == Op::zext8 || inst.op == Op::sext8)
                             ? size == 1
                             : (inst.op == Op::zext16 || inst.op == Op::sext16) && size <= 2;
    return use(narrows || absorbs(value, Op::bitcast) ? inst.a() : value);
}

void Selector::select_store(const Inst& inst) {
    const bool releases = inst.is_volatile || publishes_[current_];
    const bool is_plain = !releases || !ir::is_integer(type_of(inst.b())) || at(inst.b()).op == Op::bitcast;
    const Part to = is_plain ? memory_of(inst) : memory_in_register(inst);
    if (releases && is_plain) fence(a64::BarrierAll);
    emit(is_plain ? Idiom::store : Idiom::store_release, {to, stored(inst.b(), to.main.size)},
         !is_plain && may_be_misaligned(function_, inst));
    if (inst.access() == ir::Access::ref && !equals(inst.b(), 0) && needs_barrier(inst)) emit_barrier(to);
}

void Selector::release_before(const Inst& /*copy*/) {
    if (publishes_[current_]) fence(a64::BarrierAll);
}

void Selector::copy_unrolled(const Inst& inst) {
    emit(Idiom::copy, {unindexed(inst.a(), 0, 0), unindexed(inst.b(), 0, 0)}, inst.layout().size);
}

void Selector::zero_unrolled(const Inst& inst) { emit(Idiom::zero, {unindexed(inst.a(), 0, 0)}, inst.layout().size); }

void Selector::select_atomic(const Inst& inst) {
    if (inst.op == Op::fence) return fence(a64::BarrierAll);
    const Part place = memory_in_register(inst);
    const Vreg old_value = has_sign(inst.access()) ? new_vreg(Type::i32) : vreg_of(current_);
    emit(Idiom::atomic, {operand(old_value, Role::early_def), place, use(inst.b())}, static_cast<int64_t>(inst.op));
    if (inst.op == Op::atomic_compare_exchange) append(use(inst.c()));
    if (has_sign(inst.access())) extend_sign(old_value, inst.access());
    if (inst.access() == ir::Access::ref && needs_barrier(inst)) emit_barrier(place);
}

}  // namespace kiln::backend::arm64
