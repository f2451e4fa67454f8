// No move changes the flags.

#include <algorithm>
#include <bit>

#include "backend/arm64/emit/emitter.hpp"

namespace kiln::backend::arm64 {

using ir::Op;
using ir::Type;

/// A move between registers has the size of `to`, and any other that of the memory.
void Emitter::move(Arg to, Arg from) {
    if (!to.is_register()) {
        if (from.is_immediate() && from.value != 0) a_.move_constant(reg(scratch), from.value);
        return a_.store(to, from.is_register() ? from : reg(from.value != 0 ? scratch : Register{zr}));
    }
    if (from.is_immediate()) return a_.move_constant(to, from.value);
    if (!from.is_register()) return a_.load(to, from);
    if (to.base >= v0) return a_->mov(vector_register(to.base), vector_register(from.base));
    a_->mov(x(to), x(from.sized(to.size)));
}

void Emitter::move_data(Type type, Arg to, Arg from) {
    const uint8_t size = to.is_register() ? size_of(type) : home_size(type);
    move(to.sized(size), from.sized(size));
}

void Emitter::emit_move(const Move& move, bool /*keep_flags*/) {
    if (move.exchange) return exchange(move.to.reg, move.from.reg);
    if (move.to.in_register()) {
        if (!move.from.in_register()) return load(move.to.reg, move.from.vreg, move.type);
        return move_data(move.type, reg(move.to.reg), reg(move.from.reg));
    }
    Register carrier = move.from.reg;
    if (!move.from.in_register()) {
        const VregInfo& from = machine_.vregs[move.from.vreg];
        const bool is_zero = from.remat_op == Op::constant && from.bits == 0;
        carrier = is_zero ? Register{zr} : ir::is_integer(move.type) ? scratch : Register{v31};
        if (!is_zero) load(carrier, move.from.vreg, move.type);
    }
    move_data(move.type, home_of(move.to.vreg, 0), reg(carrier));
}

void Emitter::exchange(Register first, Register second) {
    const Arg spare = reg(first < v0 ? scratch : Register{v31});
    move(spare, reg(first));
    move(reg(first), reg(second));
    move(reg(second), spare);
}

void Emitter::load(Register to, Vreg from, Type type) {
    const VregInfo& info = machine_.vregs[from];
    switch (info.remat_op) {
    case Op::constant:
    case Op::vector_constant: return load_constant(to, info);
    case Op::slot:
    case Op::thread: return a_.compute_address(reg(to), home_of(from, 0));
    default: return move_data(type, reg(to), home_of(from, 0));
    }
}

void Emitter::load_constant(Register to, const VregInfo& info) {
    if (ir::is_integer(info.type)) return a_.move_constant(reg(to), info.bits);
    const uint8_t size = size_of(info.type);
    const auto* bytes =
        reinterpret_cast<const uint8_t*>(ir::is_vector(info.type) ? info.bits : reinterpret_cast<int64_t>(&info.bits));
    for (uint8_t lane = 1; lane <= 4; lane *= 2) {
        // Lanes that are all one number below 256.
        const bool is_small = std::count(bytes + 1, bytes + lane, 0) == lane - 1;
        if (is_small && std::equal(bytes + lane, bytes + size, bytes))
            return a_->movi(vector_register(to, lane), bytes[0]);
    }
    if (info.type == Type::f64 && a64::Assembler::IsImmFP64(std::bit_cast<double>(info.bits))) {
        return a_->fmov(scalar_register(to, size), std::bit_cast<double>(info.bits));
    }
    if (const auto single = load_unaligned<float>(bytes);
        a64::Assembler::IsImmFP32(single) && std::equal(bytes + 4, bytes + size, bytes)) {
        return a_->fmov(size == 4 ? scalar_register(to, size) : vector_register(to, 4), single);
    }
    a_.load(reg(to, size), a_.constant(bytes, size));
}

}  // namespace kiln::backend::arm64
