// Logical operations, shifts and bit fields.

#include <algorithm>
#include <bit>
#include <utility>

#include "backend/arm64/select/selector.hpp"

namespace kiln::backend::arm64 {

unsigned Selector::low_mask_width(Value value) const {
    const uint64_t mask = static_cast<uint64_t>(number(value)) & ir::mask_of(type_of(value));
    return is_constant(value) && std::has_single_bit(mask + 1) ? static_cast<unsigned>(std::popcount(mask)) : 0;
}

void Selector::logical(Part result, a64::LogicalOp op, Value a, Value b) {
    auto merit = [&](Value value) {
        return is_constant(value) ? 3 : folds(value, Op::bit_not) ? 2 : is_modified(value, Modifiers::rotations);
    };
    if (merit(a) > merit(b)) std::swap(a, b);
    const Type type = type_of(a);
    const uint64_t bits = static_cast<uint64_t>(number(b)) & ir::mask_of(type);
    const bool inverts = folds(b, Op::bit_not);
    const bool is_number = is_constant(b) && !function_.addresses.may_include(number(b));
    const Flexible second = is_number && A::IsImmLogical(bits, ir::width_of(type))
                                ? Flexible{immediate(0), a64::Operand(static_cast<int64_t>(bits))}
                                : flexible(inverts ? at(b).a() : b, Modifiers::rotations);
    const a64::Register r = integer_of(type);
    const auto instruction = encoded({result, use(a), second.part});
    switch (op) {
    case a64::AND: return inverts ? instruction->bic(r, r, second.form) : instruction->and_(r, r, second.form);
    case a64::ORR: return inverts ? instruction->orn(r, r, second.form) : instruction->orr(r, r, second.form);
    case a64::EOR: return inverts ? instruction->eon(r, r, second.form) : instruction->eor(r, r, second.form);
    default: return inverts ? instruction->bics(r, r, second.form) : instruction->ands(r, r, second.form);
    }
}

void Selector::select_logical(const Inst& inst) {
    const a64::Register r = integer_of(inst.type);
    const unsigned width = ir::width_of(inst.type);
    const Value a = inst.a();
    const unsigned kept = inst.op == Op::bit_and ? low_mask_width(inst.b()) : 0;
    if (kept != 0 && (is_shift(a, Op::shr) || (is_shift(a, Op::sar) && shift_count(a) + kept <= width))) {
        const unsigned first = shift_count(a);
        return encoded({result(), use(at(a).a())})->ubfx(r, r, first, std::min(kept, width - first));
    }
    if (is_chain(current_)) return set_from({ir::Condition::ne, current_});
    logical(result(), inst.op == Op::bit_and ? a64::AND : inst.op == Op::bit_or ? a64::ORR : a64::EOR, a, inst.b());
}

/// A shift by a constant that absorbs the mask, extension or shift before it.
bool Selector::select_bit_field(const Inst& inst, unsigned count) {
    const a64::Register r = integer_of(inst.type);
    const unsigned width = ir::width_of(inst.type);
    const Value a = inst.a();
    if (inst.op == Op::shl) {
        const unsigned kept = folds(a, Op::bit_and)  ? low_mask_width(at(a).b())
                              : folds(a, Op::zext8)  ? 8
                              : folds(a, Op::zext16) ? 16
                                                     : 0;
        if (kept != 0) {
            encoded({result(), use(at(a).a())})->ubfiz(r, r, count, std::min(kept, width - count));
        } else if (folds(a, Op::sext32)) {
            encoded({result(), use(at(a).a())})->sbfiz(r, r, count, std::min(32U, width - count));
        }
        return kept != 0 || folds(a, Op::sext32);
    }
    if (ir::has_any(inst.op, ir::rotate_op) || !is_shift(a, Op::shl) || shift_count(a) > count) return false;
    const unsigned first = count - shift_count(a);
    const auto instruction = encoded({result(), use(at(a).a())});
    inst.op == Op::shr ? instruction->ubfx(r, r, first, width - count) : instruction->sbfx(r, r, first, width - count);
    return true;
}

/// The processor takes a count modulo the width, as the IR does.
void Selector::select_shift(const Inst& inst) {
    const a64::Register r = integer_of(inst.type);
    const unsigned mask = ir::width_of(inst.type) - 1;
    const Value a = inst.a();
    if (is_constant(inst.b())) {
        const unsigned count = shift_count(current_);
        if (select_bit_field(inst, count)) return;
        switch (inst.op) {
        case Op::shl: return encoded({result(), use(a)})->lsl(r, r, count);
        case Op::shr: return encoded({result(), use(a)})->lsr(r, r, count);
        case Op::sar: return encoded({result(), use(a)})->asr(r, r, count);
        default: return encoded({result(), use(a), use(a)})->ror(r, r, inst.op == Op::ror ? count : -count & mask);
        }
    }
    Value count = inst.b();
    if (at(count).op == Op::bit_and && is_constant(at(count).b()) && (number(at(count).b()) & mask) == mask) {
        count = at(count).a();
    }
    Vreg amount = vreg_of(count);
    if (inst.op == Op::rol) {
        amount = new_vreg(Type::i32);
        encoded({defined(amount), zero_register(), use(count)})->sub(a64::w0, a64::w0, a64::w0);
    }
    const auto instruction = encoded({result(), use(a), used(amount)});
    switch (inst.op) {
    case Op::shl: return instruction->lslv(r, r, r);
    case Op::shr: return instruction->lsrv(r, r, r);
    case Op::sar: return instruction->asrv(r, r, r);
    default: return instruction->rorv(r, r, r);
    }
}

/// Only the vector unit counts bits.
void Selector::select_popcount(const Inst& inst) {
    const a64::VRegister bytes = lanes_of(1, 8);
    const Vreg bits = new_vreg(Type::f64);
    encoded({defined(bits), use(inst.a())})->fmov(float_of(inst.type), integer_of(inst.type));
    const Part counts = apply(&A::cnt, bytes, bytes, defined(new_vreg(Type::f64)), used(bits));
    const Part sum = apply(&A::addv, a64::b0, bytes, defined(new_vreg(Type::f64)), counts);
    encoded({result(), sum})->fmov(a64::w0, a64::s0);
}

}  // namespace kiln::backend::arm64
