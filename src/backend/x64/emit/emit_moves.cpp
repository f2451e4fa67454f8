#include <algorithm>

#include "backend/x64/emit/emitter.hpp"

namespace kiln::backend::x64 {

using ir::Op;
using ir::Type;

void Emitter::move_data(Type type, Arg to, Arg from) {
    M mnemonic = ir::is_integer(type)                     ? M::mov
                 : to.is_register() && from.is_register() ? M::vmovaps
                 : type == Type::f32                      ? M::vmovss
                 : type == Type::f64                      ? M::vmovsd
                                                          : M::vmovups;
    uint8_t size = to.is_register() ? size_of(type) : home_size(type);
    a_.emit(mnemonic, to.sized(size), from.sized(size));
}

void Emitter::emit_move(const Move& move, bool keep_flags) {
    if (move.exchange) return exchange(move.to.reg, move.from.reg);
    if (move.from.in_register()) {
        return move_data(move.type, move.to.in_register() ? reg(move.to.reg) : home_of(move.to.vreg, 0),
                         reg(move.from.reg));
    }
    if (move.to.in_register()) return load(move.to.reg, move.from.vreg, move.type, keep_flags);
    const VregInfo& from = machine_.vregs[move.from.vreg];
    Arg to = home_of(move.to.vreg, 8);
    if (from.remat_op == Op::constant && fits_i32(from.bits)) {
        a_.emit(M::mov, to, imm(from.bits));
    } else if (from.remat_op == Op::slot || from.remat_op == Op::thread) {
        Arg address = home_of(move.from.vreg, 8);
        a_.emit(M::mov, to, reg(address.base));
        a_.emit(M::add, to, imm(address.value));
    } else {
        Type carrier = ir::is_integer(move.type) ? Type::f64 : move.type;
        move_data(carrier, reg(scratch_vector), home_of(move.from.vreg, 0));
        move_data(carrier, to, reg(scratch_vector));
    }
}

void Emitter::exchange(Register first, Register second) {
    if (first < xmm0) return a_.emit(M::xchg, reg(first), reg(second));
    Type widest = selection_.frame.uses_v256 ? Type::v256 : Type::v128;
    move_data(widest, reg(scratch_vector), reg(first));
    move_data(widest, reg(first), reg(second));
    move_data(widest, reg(second), reg(scratch_vector));
}

void Emitter::load(Register to, Vreg from, Type type, bool keep_flags) {
    const VregInfo& info = machine_.vregs[from];
    switch (info.remat_op) {
    case Op::constant:
    case Op::vector_constant: return load_constant(to, info, keep_flags);
    case Op::slot: return a_.emit(M::lea, reg(to), home_of(from, 0));
    case Op::thread: return a_.emit(M::mov, reg(to), reg(thread_register));
    default: return move_data(type, reg(to), home_of(from, 0));
    }
}

void Emitter::load_constant(Register to, const VregInfo& info, bool keep_flags) {
    if (ir::is_integer(info.type)) {
        if (info.bits == 0 && !keep_flags) return a_.emit(M::xor_, reg(to, 4), reg(to, 4));
        return a_.emit(M::mov, reg(to), imm(info.bits));
    }
    uint8_t size = size_of(info.type);
    const auto* bytes =
        reinterpret_cast<const uint8_t*>(ir::is_vector(info.type) ? info.bits : reinterpret_cast<int64_t>(&info.bits));
    auto is_all = [&](uint8_t byte) { return std::count(bytes, bytes + size, byte) == size; };
    if (is_all(0)) return a_.emit(M::vxorps, reg(to), reg(to), reg(to));
    if (is_all(0xFF)) return a_.emit(M::vpcmpeqd, reg(to, size), reg(to, size), reg(to, size));
    move_data(info.type, reg(to), a_.constant(bytes, size));
}

}  // namespace kiln::backend::x64
