#include <bit>
#include <cstdlib>
#include <utility>

#include "backend/arm64/select/selector.hpp"
#include "support/error.hpp"

namespace kiln::backend::arm64 {

namespace {

constexpr unsigned most_extended_shift = 4;

/// `zext32` is not among them, as it costs nothing.
a64::Extend extension_of(Op op) {
    switch (op) {
    case Op::sext8: return a64::SXTB;
    case Op::zext8: return a64::UXTB;
    case Op::sext16: return a64::SXTH;
    case Op::zext16: return a64::UXTH;
    case Op::sext32: return a64::SXTW;
    default: return a64::NO_EXTEND;
    }
}

}  // namespace

unsigned Selector::shift_count(Value shift) const {
    return static_cast<unsigned>(number(at(shift).b())) & (ir::width_of(type_of(shift)) - 1);
}

bool Selector::is_modified(Value value, Modifiers modifiers) const {
    const Op op = at(value).op;
    if (ir::has_any(op, ir::shift_op)) return is_shift(value, op);
    if (ir::has_any(op, ir::rotate_op)) return modifiers == Modifiers::rotations && is_shift(value, op);
    return modifiers == Modifiers::extensions && extension_of(op) != a64::NO_EXTEND && folds(value, op);
}

Selector::Flexible Selector::flexible(Value value, Modifiers modifiers) {
    const a64::Register r = integer_of(type_of(value));
    if (!is_modified(value, modifiers)) return {use(value), a64::Operand(r)};
    const Inst& inst = at(value);
    if (a64::Extend extension = extension_of(inst.op); extension != a64::NO_EXTEND) {
        return {use(inst.a()), a64::Operand(r.W(), extension)};
    }
    const unsigned count = shift_count(value);
    if (a64::Extend extension = extension_of(at(inst.a()).op); extension != a64::NO_EXTEND && inst.op == Op::shl &&
                                                               count <= most_extended_shift &&
                                                               is_modified(inst.a(), modifiers)) {
        return {use(at(inst.a()).a()), a64::Operand(r.W(), extension, count)};
    }
    switch (inst.op) {
    case Op::shl: return {use(inst.a()), a64::Operand(r, a64::LSL, count)};
    case Op::shr: return {use(inst.a()), a64::Operand(r, a64::LSR, count)};
    case Op::sar: return {use(inst.a()), a64::Operand(r, a64::ASR, count)};
    case Op::ror: return {use(inst.a()), a64::Operand(r, a64::ROR, count)};
    default: return {use(inst.a()), a64::Operand(r, a64::ROR, -count & (ir::width_of(inst.type) - 1))};
    }
}

/// Adding a negative immediate is subtracting its magnitude, and sets the flags in the same way.
void Selector::add_or_subtract(Part result, bool subtracts, Value a, Value b, bool sets_flags) {
    if (!subtracts && !is_constant(b) && (is_constant(a) || !is_modified(b, Modifiers::extensions))) {
        if (is_constant(a) || is_modified(a, Modifiers::extensions)) std::swap(a, b);
    }
    Flexible second{immediate(0), a64::Operand(0)};
    if (is_immediate(b) && A::IsImmAddSub(std::abs(number(b)))) {
        subtracts ^= number(b) < 0;
        second.form = a64::Operand(std::abs(number(b)));
    } else {
        second = flexible(b, Modifiers::extensions);
    }
    const a64::Register r = integer_of(type_of(a));
    const auto instruction = encoded({result, second.form.IsShiftedRegister() ? use_or_zero(a) : use(a), second.part});
    if (sets_flags) return subtracts ? instruction->subs(r, r, second.form) : instruction->adds(r, r, second.form);
    subtracts ? instruction->sub(r, r, second.form) : instruction->add(r, r, second.form);
}

void Selector::select_add(const Inst& inst) {
    const bool subtracts = inst.op == Op::sub;
    Value a = inst.a();
    Value b = inst.b();
    if (!subtracts && at(a).op == Op::slot && is_constant(b) && is_small(number(b))) {
        return void(emit(Idiom::address, {result(), unindexed(a, number(b), 0)}));
    }
    for (int turn = 0; turn < (subtracts ? 1 : 2); ++turn, std::swap(a, b)) {
        if (absorbs(b, Op::mul) && !is_constant(a)) return multiply(at(b).a(), at(b).b(), use(a), subtracts);
        if (!subtracts && absorbs(b, Op::compare)) {
            const a64::Register r = integer_of(inst.type);
            const Cc holds = set_flags(comparison_of(b));
            return encoded({result(), use(a), use(a)})->csinc(r, r, r, condition_code(negate(holds)));
        }
    }
    add_or_subtract(result(), subtracts, inst.a(), inst.b(), false);
}

/// `addend + a * b`, or minus that. A product of two extended i32s is quicker in the long forms.
void Selector::multiply(Value a, Value b, Part addend, bool subtracts) {
    const a64::Register r = integer_of(type_of(a));
    auto is_extended = [&](Value value, Op extension) {
        if (!is_constant(value)) return extension == Op::zext32 ? at(value).op == extension : folds(value, extension);
        return extension == Op::zext32 ? static_cast<uint64_t>(number(value)) <= UINT32_MAX : is_immediate(value);
    };
    auto narrow = [&](Value value) { return use(is_constant(value) ? value : at(value).a()); };
    for (Op extension : {Op::sext32, Op::zext32}) {
        if (type_of(a) != Type::i64 || !is_extended(a, extension) || !is_extended(b, extension)) continue;
        const auto instruction = encoded({result(), narrow(a), narrow(b), addend});
        const a64::Register w = r.W();
        if (extension == Op::sext32)
            return subtracts ? instruction->smsubl(r, w, w, r) : instruction->smaddl(r, w, w, r);
        return subtracts ? instruction->umsubl(r, w, w, r) : instruction->umaddl(r, w, w, r);
    }
    const auto instruction = encoded({result(), use(a), use(b), addend});
    subtracts ? instruction->msub(r, r, r, r) : instruction->madd(r, r, r, r);
}

void Selector::select_mul(const Inst& inst) {
    const uint64_t factor = static_cast<uint64_t>(number(inst.b())) & ir::mask_of(inst.type);
    if (!is_constant(inst.b()) || factor < 2 || !std::has_single_bit(factor - 1)) {
        return multiply(inst.a(), inst.b(), zero_register(), false);
    }
    const a64::Register r = integer_of(inst.type);
    encoded({result(), use(inst.a()), use(inst.a())})
        ->add(r, r, a64::Operand(r, a64::LSL, static_cast<unsigned>(std::countr_zero(factor - 1))));
}

void Selector::select_mul_high(const Inst& inst) {
    const bool is_signed = inst.op == Op::mul_high;
    const a64::Register r = integer_of(Type::i64);
    if (inst.type == Type::i64) {
        const auto instruction = encoded({result(), use(inst.a()), use(inst.b())});
        return is_signed ? instruction->smulh(r, r, r) : instruction->umulh(r, r, r);
    }
    const Vreg product = new_vreg(Type::i64);
    {
        const auto instruction = encoded({defined(product), use(inst.a()), use(inst.b())});
        is_signed ? instruction->smull(r, r.W(), r.W()) : instruction->umull(r, r.W(), r.W());
    }
    encoded({result(), used(product)})->lsr(r, r, 32);
}

/// Division never faults here, so the IR's own checks are all that throws.
void Selector::select_divide(const Inst& inst) {
    const a64::Register r = integer_of(inst.type);
    const bool is_remainder = inst.op == Op::rem || inst.op == Op::urem;
    const Vreg quotient = is_remainder ? new_vreg(inst.type) : vreg_of(current_);
    {
        const auto instruction = encoded({defined(quotient), use(inst.a()), use(inst.b())});
        inst.op == Op::div || inst.op == Op::rem ? instruction->sdiv(r, r, r) : instruction->udiv(r, r, r);
    }
    if (is_remainder) encoded({result(), used(quotient), use(inst.b()), use(inst.a())})->msub(r, r, r, r);
}

/// No multiplication sets the flags, so this looks at the upper half of the full product.
void Selector::select_checked_mul(const Inst& inst) {
    const bool is_signed = inst.aux == 0;
    const a64::Register r = integer_of(Type::i64);
    const Vreg wide = new_vreg(Type::i64);
    const std::initializer_list<Part> product = {defined(wide), use(inst.a()), use(inst.b())};
    if (inst.type == Type::i32) {
        is_signed ? encoded(product)->smull(r, r.W(), r.W()) : encoded(product)->umull(r, r.W(), r.W());
        encoded({zero_register(), used(wide), used(wide)})
            ->subs(r, r, a64::Operand(r.W(), is_signed ? a64::SXTW : a64::UXTW));
        zero_extend(vreg_of(current_), wide);
    } else {
        is_signed ? encoded(product)->smulh(r, r, r) : encoded(product)->umulh(r, r, r);
        encoded({result(), use(inst.a()), use(inst.b())})->mul(r, r, r);
        encoded({zero_register(), used(wide), is_signed ? use(current_) : zero_register()})
            ->subs(r, r, a64::Operand(r, a64::ASR, 63));
    }
    emit_on(Cc::ne, Macro::trap, static_cast<int64_t>(ir::Trap::overflow));
}

void Selector::select_integer(const Inst& inst) {
    const a64::Register r = integer_of(inst.type);
    switch (inst.op) {
    case Op::add:
    case Op::sub: return select_add(inst);
    case Op::mul: return select_mul(inst);
    case Op::div:
    case Op::udiv:
    case Op::rem:
    case Op::urem: return select_divide(inst);
    case Op::mul_high:
    case Op::umul_high: return select_mul_high(inst);
    case Op::neg: {
        const Flexible value = flexible(inst.a(), Modifiers::shifts);
        return encoded({result(), zero_register(), value.part})->sub(r, r, value.form);
    }
    case Op::bit_not: {
        const Flexible value = flexible(inst.a(), Modifiers::rotations);
        return encoded({result(), zero_register(), value.part})->orn(r, r, value.form);
    }
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor: return select_logical(inst);
    case Op::shl:
    case Op::shr:
    case Op::sar:
    case Op::rol:
    case Op::ror: return select_shift(inst);
    case Op::clz: return encoded({result(), use(inst.a())})->clz(r, r);
    case Op::ctz: {
        const Vreg reversed = new_vreg(inst.type);
        encoded({defined(reversed), use(inst.a())})->rbit(r, r);
        return encoded({result(), used(reversed)})->clz(r, r);
    }
    case Op::popcount: return select_popcount(inst);
    case Op::byte_swap: return encoded({result(), use(inst.a())})->rev(r, r);
    case Op::checked_add:
    case Op::checked_sub: {
        const bool subtracts = inst.op == Op::checked_sub;
        add_or_subtract(result(), subtracts, inst.a(), inst.b(), true);
        const Cc overflows = inst.aux == 0 ? Cc::vs : subtracts ? Cc::lo : Cc::hs;
        return emit_on(overflows, Macro::trap, static_cast<int64_t>(ir::Trap::overflow));
    }
    case Op::checked_mul: return select_checked_mul(inst);
    default: KILN_UNREACHABLE();
    }
}

void Selector::zero_extend(Vreg to, Vreg from) {
    encoded({defined(to), zero_register(), used(from)})->orr(a64::w0, a64::w0, a64::w0);
    machine_.instructions.back().reuses_source = true;
}

void Selector::select_extension(const Inst& inst) {
    const Value a = inst.a();
    if (inst.op == Op::truncate) return zero_extend(vreg_of(current_), vreg_of(a));
    if (inst.op == Op::sext32 && absorbs_load(a)) {
        const ir::Access access = at(a).access();
        return void(
            emit(Idiom::load, {result(), memory_of(at(a))}, access != ir::Access::u8 && access != ir::Access::u16));
    }
    const a64::Register r = integer_of(inst.type);
    const auto instruction = encoded({result(), use(a)});
    switch (inst.op) {
    case Op::sext8: return instruction->sxtb(r, r);
    case Op::zext8: return instruction->uxtb(r, r);
    case Op::sext16: return instruction->sxth(r, r);
    case Op::zext16: return instruction->uxth(r, r);
    default: return instruction->sxtw(r, r.W());
    }
}

}  // namespace kiln::backend::arm64
