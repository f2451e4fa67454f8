#include <utility>

#include "backend/x64/select/selector.hpp"
#include "support/error.hpp"

namespace kiln::backend::x64 {

namespace {

/// The two-operand form, and the BMI2 form that takes its count in any register. A rotate has only the first.
std::pair<M, M> shift_mnemonics(Op op) {
    switch (op) {
    case Op::shl: return {M::shl, M::shlx};
    case Op::shr: return {M::shr, M::shrx};
    case Op::sar: return {M::sar, M::sarx};
    case Op::rol: return {M::rol, M::rol};
    default: return {M::ror, M::ror};
    }
}

}  // namespace

void Selector::select_integer(const Inst& inst) {
    auto in_place = [&](M mnemonic) { emit(mnemonic, {result(Role::tied_def), tied_source(inst.a())}); };
    auto count = [&](M mnemonic) { emit(mnemonic, {result(), source(inst.a())}).reuses_source = true; };
    switch (inst.op) {
    case Op::add: return select_add(inst);
    case Op::sub: return select_binary(M::sub, inst.a(), inst.b(), false);
    case Op::mul: return select_mul(inst);
    case Op::div:
    case Op::udiv:
    case Op::rem:
    case Op::urem: return select_divide(inst);
    case Op::mul_high:
    case Op::umul_high: return select_mul_high(inst);
    case Op::neg: return in_place(M::neg);
    case Op::bit_and: return select_and(inst);
    case Op::bit_or: return select_binary(M::or_, inst.a(), inst.b(), true);
    case Op::bit_xor: return select_binary(M::xor_, inst.a(), inst.b(), true);
    case Op::bit_not: return in_place(M::not_);
    case Op::shl:
    case Op::shr:
    case Op::sar:
    case Op::rol:
    case Op::ror: return select_shift(inst);
    case Op::clz: return count(M::lzcnt);
    case Op::ctz: return count(M::tzcnt);
    case Op::popcount: return count(M::popcnt);
    case Op::byte_swap: return in_place(M::bswap);
    case Op::checked_add:
    case Op::checked_sub:
    case Op::checked_mul: return select_checked(inst);
    default: KILN_UNREACHABLE();
    }
}

void Selector::select_binary(M mnemonic, Value a, Value b, bool commutative) {
    if (commutative && (is_immediate(a) || (is_memory(a) && !is_memory(b) && !is_immediate(b)))) std::swap(a, b);
    Part second = mnemonic == M::imul ? source(b) : source_or_immediate(b);
    Instruction& instruction = emit(mnemonic, {result(Role::tied_def), tied_source(a), second});
    instruction.commutative = commutative && !second.is_memory() && !second.is_immediate();
}

void Selector::select_add(const Inst& inst) {
    Value a = inst.a();
    Value b = inst.b();
    Address address;
    // The inner sum of an address is often wanted only by accesses, which absorb it too.
    bool is_unwanted = at(a).op == Op::add && inst.type == Type::i64 && facts_[a].vreg == no_vreg && is_near(a);
    if (is_immediate(b) && (is_unwanted || absorbs(a, Op::add)) && !is_memory(at(a).a()) && !is_memory(at(a).b())) {
        address.displacement = number(b);
        b = at(a).b();
        a = at(a).a();
    }
    if (absorbs(a, Op::shl) && !absorbs(b, Op::shl)) std::swap(a, b);
    bool is_scaled = (absorbs(b, Op::shl) || address.displacement != 0) && match_scaled(b, address);
    if (is_scaled && is_immediate(a) && address.displacement == 0) {
        address.displacement = number(a);
    } else if (is_scaled || address.displacement != 0) {
        address.base = a;
        if (!is_scaled) address.index = b;
    } else if (at(a).op == Op::slot && is_immediate(b)) {
        address = {.base = a, .displacement = number(b)};
    }
    constexpr int64_t most_displacement = 1 << 28;
    bool is_address = address.base != ir::no_value || address.index != ir::no_value;
    if (is_address && address.displacement > -most_displacement && address.displacement < most_displacement) {
        emit(M::lea, {result(), memory(address, 0)}).reuses_source = true;
        return;
    }
    a = inst.a();
    b = inst.b();
    if (is_immediate(a)) std::swap(a, b);
    if (!is_immediate(b) && (is_memory(a) || is_memory(b))) return select_binary(M::add, a, b, true);
    emit(Idiom::add, {result(), use(a), is_immediate(b) ? immediate(number(b)) : use_or_home(b)}).reuses_source = true;
}

void Selector::select_mul(const Inst& inst) {
    if (!is_immediate(inst.b())) return select_binary(M::imul, inst.a(), inst.b(), true);
    int64_t factor = number(inst.b());
    if (factor == 3 || factor == 5 || factor == 9) {
        emit(M::lea, {result(), memory({inst.a(), inst.a(), static_cast<uint8_t>(factor - 1)}, 0)});
    } else {
        emit(M::imul, {result(), is_constant(inst.a()) ? use(inst.a()) : source(inst.a()), immediate(factor)});
    }
    machine_.instructions.back().reuses_source = true;
}

void Selector::select_divide(const Inst& inst) {
    bool is_remainder = inst.op == Op::rem || inst.op == Op::urem;
    emit(Idiom::divide,
         {fixed(vreg_of(current_), Role::fixed_def, is_remainder ? rdx : rax),
          fixed(vreg_of(inst.a()), Role::fixed_use, rax), use_or_home(inst.b())},
         inst.op == Op::div || inst.op == Op::rem)
        .clobbers = bit(rax) | bit(rdx);
}

void Selector::select_mul_high(const Inst& inst) {
    bool is_signed = inst.op == Op::mul_high;
    if (inst.type == Type::i64) {
        Value a = inst.a();
        Value b = inst.b();
        if (is_constant(b)) std::swap(a, b);
        emit(is_signed ? M::imul : M::mul,
             {fixed(vreg_of(current_), Role::fixed_def, rdx), fixed(vreg_of(a), Role::fixed_use, rax), use_or_home(b)});
        return;
    }
    auto widen = [&](Value value) {
        if (is_constant(value)) return constant(Type::i64, is_signed ? number(value) : number(value) & UINT32_MAX);
        Vreg wide = new_vreg(Type::i64);
        emit(is_signed ? M::movsxd : M::mov, {operand(wide, Role::def, is_signed ? 8 : 4), source(value)});
        return wide;
    };
    Vreg a = widen(inst.a());
    Vreg b = widen(inst.b());
    Vreg product = new_vreg(Type::i64);
    if (const VregInfo& factor = machine_.vregs[b]; factor.is_rematerializable() && fits_i32(factor.bits)) {
        emit(M::imul, {operand(product, Role::def), operand(a, Role::use), immediate(factor.bits)}).reuses_source =
            true;
    } else {
        emit(M::imul, {operand(product, Role::tied_def), hidden(operand(a, Role::use)), operand(b, Role::use)});
    }
    emit(M::shr, {result(Role::tied_def).sized(8), hidden(operand(product, Role::use)), immediate(32)});
}

void Selector::select_and(const Inst& inst) {
    Value a = inst.a();
    Value b = inst.b();
    if (equals(b, UINT8_MAX) || equals(b, UINT16_MAX) || equals(b, UINT32_MAX)) {
        uint8_t size = equals(b, UINT8_MAX) ? 1 : equals(b, UINT16_MAX) ? 2 : 4;
        emit(size == 4 ? M::mov : M::movzx, {result().sized(4), source(a).sized(size)});
        return;
    }
    for (int turn = 0; turn < 2; ++turn, std::swap(a, b)) {
        if (absorbs(a, Op::bit_not) && !is_immediate(b))
            return void(emit(M::andn, {result(), use(at(a).a()), source(b)}));
        if (absorbs(a, Op::neg) && at(a).a() == b) return void(emit(M::blsi, {result(), use_or_home(b)}));
        if (!absorbs(a, Op::add) || !equals(at(a).b(), -1)) continue;
        Value minuend = at(a).a();
        if (minuend == b) return void(emit(M::blsr, {result(), use_or_home(b)}));
    }
    select_binary(M::and_, a, b, true);
}

void Selector::select_shift(const Inst& inst) {
    auto [in_place, by_register] = shift_mnemonics(inst.op);
    uint8_t size = size_of(inst.type);
    int64_t mask = size * 8 - 1;
    Value count = inst.b();
    if (at(count).op == Op::bit_and && is_constant(at(count).b()) && (number(at(count).b()) & mask) == mask) {
        count = at(count).a();
    }
    if (is_constant(count) && (number(count) & mask) == 0) {
        emit(M::mov, {result(), source(inst.a())});
    } else if (equals(count, 1) && inst.op == Op::shl) {
        emit(Idiom::add, {result(), use(inst.a()), use(inst.a())}).reuses_source = true;
    } else if (is_constant(count)) {
        emit(in_place, {result(Role::tied_def), tied_source(inst.a()), immediate(number(count) & mask)});
    } else if (ir::has_any(inst.op, ir::shift_op)) {
        emit(by_register, {result(), source(inst.a()), use(count).sized(size)});
    } else {
        emit(in_place, {result(Role::tied_def), tied_source(inst.a()), fixed(vreg_of(count), Role::fixed_use, rcx)});
    }
}

void Selector::select_checked(const Inst& inst) {
    bool is_unsigned = inst.aux != 0;
    if (inst.op != Op::checked_mul) {
        select_binary(inst.op == Op::checked_add ? M::add : M::sub, inst.a(), inst.b(), inst.op == Op::checked_add);
    } else if (!is_unsigned) {
        select_binary(M::imul, inst.a(), inst.b(), true);
    } else {
        emit(M::mul, {fixed(vreg_of(current_), Role::fixed_def, rax), fixed(vreg_of(inst.a()), Role::fixed_use, rax),
                      use_or_home(inst.b())})
            .clobbers = bit(rax) | bit(rdx);
    }
    emit_on(is_unsigned ? Cc::b : Cc::o, Macro::trap, {}, static_cast<int64_t>(ir::Trap::overflow));
}

void Selector::zero_extend(Vreg to, Vreg from) {
    emit(M::mov, {operand(to, Role::def), operand(from, Role::use)}).reuses_source = true;
}

void Selector::select_extension(const Inst& inst) {
    auto extend = [&](M mnemonic, uint8_t size) { emit(mnemonic, {result(), source(inst.a()).sized(size)}); };
    switch (inst.op) {
    case Op::sext8: return extend(M::movsx, 1);
    case Op::zext8: return extend(M::movzx, 1);
    case Op::sext16: return extend(M::movsx, 2);
    case Op::zext16: return extend(M::movzx, 2);
    case Op::sext32: return extend(M::movsxd, 4);
    case Op::truncate: return extend(M::mov, 4);
    default: KILN_UNREACHABLE();
    }
}

}  // namespace kiln::backend::x64
