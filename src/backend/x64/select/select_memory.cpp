#include <algorithm>
#include <bit>
#include <utility>

#include "backend/x64/select/selector.hpp"

namespace kiln::backend::x64 {

namespace {

M move_for(Type type) {
    return ir::is_integer(type) ? M::mov : type == Type::f32 ? M::vmovss : type == Type::f64 ? M::vmovsd : M::vmovups;
}

/// Calls `piece(offset, size)` for pieces that cover `size` bytes, which are whole words if `size` is.
template <class Piece>
void for_each_piece(uint32_t size, Piece piece) {
    for (uint32_t offset = 0; offset < size;) {
        auto width = static_cast<uint8_t>(std::bit_floor(std::min(size - offset, 16U)));
        piece(offset, width);
        offset += width;
    }
}

}  // namespace

/// Sets the index and scale if `value` is a small shift.
bool Selector::match_scaled(Value value, Address& address) const {
    const Inst& inst = at(value);
    if (inst.op != Op::shl || !is_constant(inst.b()) || static_cast<uint64_t>(number(inst.b())) > 3) return false;
    address.index = inst.a();
    address.scale = static_cast<uint8_t>(1 << number(inst.b()));
    return true;
}

Selector::Address Selector::match_address(Value base, int64_t displacement) {
    Address address{.base = base, .displacement = displacement};
    absorb_constants(address.base, address.displacement);
    const Inst& sum = at(address.base);
    if (sum.op != Op::add || !is_near(address.base)) return address;
    Value a = sum.a();
    Value b = sum.b();
    if (at(a).op == Op::shl || at(b).op == Op::slot) std::swap(a, b);
    absorb_constants(a, address.displacement);
    absorb_constants(b, address.displacement);
    address.base = a;
    if (!match_scaled(b, address)) {
        address.index = b;
    } else if (const Inst& index = at(address.index); index.op == Op::add && is_immediate(index.b())) {
        int64_t moved = address.displacement + number(index.b()) * address.scale;
        if (is_small(moved)) address = {address.base, index.a(), address.scale, moved};
    }
    return address;
}

Part Selector::memory(Address address, uint8_t size) {
    if (is_small(address.displacement)) return CommonSelector::memory(address, size);
    Part part = CommonSelector::memory({.index = address.index, .scale = address.scale}, size);
    Part sum = temporary();
    emit(Idiom::add, {sum, use(address.base), operand(constant(Type::i64, address.displacement), Role::use)});
    part.main.vreg = sum.main.vreg;
    part.main.role = Role::use;
    return part;
}

Part Selector::memory_at(Value base, int64_t displacement, uint8_t size) {
    return memory(match_address(base, displacement), size);
}

Part Selector::memory_of(const Inst& access) {
    return memory_at(access.a(), access.imm, static_cast<uint8_t>(ir::size_of(access.access())));
}

void Selector::load(Vreg to, Part from) { emit(move_for(machine_.vregs[to].type), {operand(to, Role::def), from}); }

void Selector::select_load(const Inst& inst) {
    ir::Access access = inst.access();
    M mnemonic = ir::size_of(access) >= 4                                ? move_for(inst.type)
                 : access == ir::Access::i8 || access == ir::Access::i16 ? M::movsx
                                                                         : M::movzx;
    emit(mnemonic, {result(), memory_of(inst)});
}

void Selector::store(Part to, Value value) {
    uint8_t size = to.main.size;
    const Inst& inst = at(value);
    if (inst.op == Op::constant && (size < 8 || fits_i32(inst.imm))) {
        int shift = size < 8 ? 64 - 8 * size : 0;
        emit(M::mov, {to, immediate(inst.imm << shift >> shift)});
        return;
    }
    bool narrows = (inst.op == Op::zext8 || inst.op == Op::sext8)
                       ? size == 1
                       : (inst.op == Op::zext16 || inst.op == Op::sext16) && size <= 2;
    emit(move_for(inst.type), {to, use(narrows ? inst.a() : value).sized(size)});
}

void Selector::select_store(const Inst& inst) {
    if (select_update(inst)) return;
    Part to = memory_of(inst);
    store(to, inst.b());
    if (inst.access() == ir::Access::ref && !equals(inst.b(), 0) && needs_barrier(inst)) emit_barrier(to);
}

/// Selects a read-modify-write instruction, such as `add [mem], reg`, if the store allows one.
bool Selector::select_update(const Inst& store) {
    if (store.access() > ir::Access::i64 || store.is_volatile) return false;
    const Inst& change = at(store.b());
    M mnemonic = M::add;
    switch (change.op) {
    case Op::add: break;
    case Op::sub: mnemonic = M::sub; break;
    case Op::bit_and: mnemonic = M::and_; break;
    case Op::bit_or: mnemonic = M::or_; break;
    case Op::bit_xor: mnemonic = M::xor_; break;
    default: return false;
    }
    auto size = static_cast<uint8_t>(ir::size_of(store.access()));
    auto is_old_value = [&](Value value) {
        const Inst& load = at(value);
        return absorbs_load(value) && load.a() == store.a() && load.imm == store.imm &&
               ir::size_of(load.access()) == size;
    };
    Value old_value = change.a();
    Value other = change.b();
    if (change.op != Op::sub && !is_old_value(old_value)) std::swap(old_value, other);
    if (!absorbs(store.b(), change.op) || !is_old_value(old_value)) return false;
    int shift = size < 8 ? 64 - 8 * size : 0;
    Part amount = is_immediate(other) ? immediate(number(other) << shift >> shift) : use(other).sized(size);
    emit(mnemonic, {memory_of(store), amount});
    return true;
}

void Selector::copy_unrolled(const Inst& inst) {
    Part to = memory_at(inst.a(), 0, 0);
    Part from = memory_at(inst.b(), 0, 0);
    for_each_piece(inst.layout().size, [&](uint32_t offset, uint8_t size) {
        if (size >= 4)
            return void(emit(Idiom::move_vector, {to.plus(offset).sized(size), from.plus(offset).sized(size)}));
        Vreg word = new_vreg(Type::i32);
        emit(M::movzx, {operand(word, Role::def), from.plus(offset).sized(size)});
        emit(M::mov, {to.plus(offset).sized(size), operand(word, Role::use, size)});
    });
}

void Selector::zero_unrolled(const Inst& inst) {
    Part to = memory_at(inst.a(), 0, 0);
    Part zeros = inst.layout().size >= 16 ? operand(vector_constant(Type::v128, 0), Role::use) : Part{};
    for_each_piece(inst.layout().size, [&](uint32_t offset, uint8_t size) {
        emit(size == 16 ? M::vmovups : M::mov, {to.plus(offset).sized(size), size == 16 ? zeros : immediate(0)});
    });
}

void Selector::select_atomic(const Inst& inst) {
    if (inst.op == Op::fence) {
        if (inst.aux != 0) emit(Idiom::fence);
        return;
    }
    auto size = static_cast<uint8_t>(ir::size_of(inst.access()));
    // No index register: rax is taken too, and registers may be scarce.
    Part place = memory({.base = inst.a()}, size);
    Vreg old_value = size < 4 ? new_vreg(Type::i32) : vreg_of(current_);
    if (inst.op == Op::atomic_compare_exchange) {
        // When the comparison succeeds rax is not written, and so keeps its upper half.
        Vreg found = size == 4 ? new_vreg(Type::i32) : old_value;
        emit(Idiom::locked,
             {fixed(found, Role::fixed_def, rax), fixed(vreg_of(inst.c()), Role::fixed_use, rax), place,
              use(inst.b()).sized(size)},
             static_cast<int64_t>(M::cmpxchg));
        if (size == 4) emit(M::mov, {result(), operand(found, Role::use)});
    } else {
        emit(Idiom::locked, {operand(old_value, Role::tied_def, size), tied_source(inst.b()), place},
             static_cast<int64_t>(inst.op == Op::atomic_add ? M::xadd : M::xchg));
    }
    if (size < 4) {
        bool is_signed = inst.access() == ir::Access::i8 || inst.access() == ir::Access::i16;
        emit(is_signed ? M::movsx : M::movzx, {result(), operand(old_value, Role::use, size)});
    }
    if (inst.access() == ir::Access::ref && needs_barrier(inst)) emit_barrier(place);
}

}  // namespace kiln::backend::x64
