#include <bit>
#include <cstdlib>
#include <utility>

#include "backend/arm64/select/selector.hpp"

namespace kiln::backend::arm64 {

using ir::Condition;
using V = ir::VectorOp;

namespace {

/// Flags under which the condition holds.
a64::StatusFlags flags_that_satisfy(Cc condition) {
    switch (condition) {
    case Cc::eq:
    case Cc::le: return a64::ZFlag;
    case Cc::hs:
    case Cc::hi: return a64::CFlag;
    case Cc::mi:
    case Cc::lt: return a64::NFlag;
    case Cc::vs: return a64::VFlag;
    default: return a64::NoFlag;
    }
}

}  // namespace

/// A comparison with several users is emitted again for each.
Selector::Comparison Selector::comparison_of(Value condition) const {
    const Inst& inst = at(condition);
    if (inst.op != Op::compare || !is_near(condition)) return {Condition::ne, condition};
    return {inst.condition(), inst.a(), inst.b()};
}

/// Of integers: puts a constant last, and leaves out a zero.
Selector::Comparison Selector::normalised(Comparison comparison) const {
    auto& [condition, a, b] = comparison;
    if (b == ir::no_value) return comparison;
    const bool suits_last =
        is_constant(a) || (is_modified(a, Modifiers::extensions) && !is_modified(b, Modifiers::extensions));
    if (suits_last && !is_constant(b)) comparison = {ir::mirror(condition), b, a};
    if (!equals(b, 0)) return comparison;
    return {condition == Condition::ule ? Condition::eq : condition == Condition::ugt ? Condition::ne : condition, a};
}

/// If the comparison asks whether any or all of a vector's bits are set, gives an integer to compare with zero instead.
/// Pairwise maxima bring a vector down to one word far more quickly than `sign_bits` does.
std::optional<Part> Selector::summarise_vector(Comparison& comparison) {
    const Value a = comparison.a;
    if (at(a).op != Op::vector || !ir::is_equality(comparison.condition)) return std::nullopt;
    const std::span<const Value> operands = function_.operands(a);
    const unsigned lane_size = ir::size_of(ir::VectorOpcode(at(a).imm).lane());
    const bool with_zero = comparison.b == ir::no_value;
    Part bits;
    if (is_vector_op(a, V::disjoint) && with_zero && (is_near(a) || a == current_)) {
        bits = use(operands[0]);
        if (operands[0] != operands[1]) bits = apply(&A::and_, 1, new_vector(), bits, use(operands[1]));
        comparison.condition = ir::negate(comparison.condition, Type::i32);
    } else if (is_vector_op(a, V::sign_bits) && folds(a, Op::vector) &&
               (with_zero || equals(comparison.b, (1 << 16 / lane_size) - 1))) {
        bits = signs_of(operands[0], lane_size);
        if (!with_zero) bits = apply(&A::not_, lanes_of(1), lanes_of(1), new_vector(), bits);
    } else {
        return std::nullopt;
    }
    const Vreg word = new_vreg(Type::i64);
    const Part maxima = apply(&A::umaxp, 4, new_vector(), bits, bits);
    encoded({defined(word), maxima})->fmov(a64::x0, a64::d0);
    return used(word);
}

Cc Selector::set_flags(Comparison comparison) {
    if (ir::is_float(type_of(comparison.a))) return compare_floats(comparison);
    comparison = normalised(comparison);
    const auto& [condition, a, b] = comparison;
    const bool tests_zero = b == ir::no_value && ir::is_equality(condition);
    if (tests_zero && is_chain(a))
        return condition == Condition::ne ? compare_chain(at(a)) : negate(compare_chain(at(a)));
    if (const std::optional<Part> summary = summarise_vector(comparison)) {
        encoded({zero_register(), *summary})->subs(a64::x0, a64::x0, 0);
    } else if (tests_zero && absorbs(a, Op::bit_and)) {
        logical(zero_register(), a64::ANDS, at(a).a(), at(a).b());
    } else if (b == ir::no_value) {
        encoded({zero_register(), use(a)})->subs(integer_of(type_of(a)), integer_of(type_of(a)), 0);
    } else {
        add_or_subtract(zero_register(), true, a, b, true);
    }
    return flags_for(condition);
}

Cc Selector::compare_floats(Comparison comparison) {
    // An unordered comparison sets C and V.
    using enum Cc;
    constexpr Cc conditions[] = {eq, ne, mi, ls, gt, ge, lt, le, hi, pl};
    const auto [condition, a, b] = comparison;
    const a64::VRegister f = float_of(type_of(a));
    if (function_.is_constant(b) && number(b) == 0) {
        encoded({immediate(0), use(a)})->fcmp(f, 0.0);
    } else {
        encoded({immediate(0), use(a), use(b)})->fcmp(f, f);
    }
    return conditions[static_cast<size_t>(condition)];
}

/// Whether it is an `and` or `or` of comparisons, the last of them of integers.
bool Selector::is_chain(Value condition) const {
    const Inst& inst = at(condition);
    if (inst.op != Op::bit_and && inst.op != Op::bit_or) return false;
    if (condition != current_ && !absorbs(condition, inst.op)) return false;
    if (!absorbs(inst.b(), Op::compare) || !ir::is_integer(type_of(at(inst.b()).a()))) return false;
    return absorbs(inst.a(), Op::compare) || is_chain(inst.a());
}

/// The last comparison is made only if the others leave the answer open. Otherwise the flags are set to that answer.
Cc Selector::compare_chain(const Inst& inst) {
    const Cc earlier = set_flags(comparison_of(inst.a()));
    const auto [condition, a, b] = comparison_of(inst.b());
    const Cc last = flags_for(condition);
    const bool needs_both = inst.op == Op::bit_and;
    const a64::StatusFlags decided = flags_that_satisfy(needs_both ? negate(last) : last);
    const a64::Condition is_open = condition_code(needs_both ? earlier : negate(earlier));
    const a64::Register r = integer_of(type_of(a));
    if (!is_immediate(b) || !A::IsImmConditionalCompare(std::abs(number(b)))) {
        encoded({immediate(0), use(a), use(b)})->ccmp(r, r, decided, is_open);
    } else if (number(b) < 0) {
        encoded({immediate(0), use(a)})->ccmn(r, -number(b), decided, is_open);
    } else {
        encoded({immediate(0), use(a)})->ccmp(r, number(b), decided, is_open);
    }
    return last;
}

void Selector::emit_on(Cc condition, Macro macro, int64_t immediate, std::initializer_list<Part> tested) {
    emit(macro, tested, immediate).condition = static_cast<uint8_t>(condition);
}

/// A test of a register against zero, or of one bit, needs no flags.
void Selector::jump_on(Comparison comparison, Macro macro, int64_t argument) {
    if (ir::is_float(type_of(comparison.a))) return emit_on(compare_floats(comparison), macro, argument);
    comparison = normalised(comparison);
    const auto& [condition, a, b] = comparison;
    auto on_zero = [&](Part value) {
        emit_on(comparison.condition == Condition::eq ? Cc::zero : Cc::not_zero, macro, argument, {value});
    };
    auto on_bit = [&](bool is_set, Value value, int64_t bit) {
        emit_on(is_set ? Cc::bit_set : Cc::bit_clear, macro, argument, {use(value), immediate(bit)});
    };
    if (const std::optional<Part> summary = summarise_vector(comparison)) return on_zero(*summary);
    const unsigned width = ir::width_of(type_of(a));
    if (b == ir::no_value && (condition == Condition::lt || condition == Condition::ge)) {
        return on_bit(condition == Condition::lt, a, width - 1);
    }
    if (b == ir::no_value && ir::is_equality(condition) && !is_chain(a)) {
        if (!absorbs(a, Op::bit_and)) return on_zero(use(a));
        const uint64_t mask = static_cast<uint64_t>(number(at(a).b())) & ir::mask_of(type_of(a));
        if (is_constant(at(a).b()) && std::has_single_bit(mask)) {
            Value bits = at(a).a();
            auto bit = static_cast<unsigned>(std::countr_zero(mask));
            if ((is_shift(bits, Op::shr) || is_shift(bits, Op::sar)) && bit + shift_count(bits) < width) {
                bit += shift_count(bits);
                bits = at(bits).a();
            }
            return on_bit(condition == Condition::ne, bits, bit);
        }
    }
    emit_on(set_flags(comparison), macro, argument);
}

void Selector::set_from(Comparison comparison) {
    const Cc holds = set_flags(comparison);
    encoded({result()})->cset(a64::w0, condition_code(holds));
}

void Selector::select_select(const Inst& inst) {
    Cc holds = set_flags(comparison_of(inst.a()));
    Value if_true = inst.b();
    Value if_false = inst.c();
    if (ir::is_vector(inst.type)) {
        const Vreg ones = new_vreg(Type::i64);
        const Vreg mask = new_vreg(inst.type);
        encoded({defined(ones)})->csetm(a64::x0, condition_code(holds));
        encoded({defined(mask), used(ones)})->dup(lanes_of(8), a64::x0);
        return select_bits(used(mask), use(if_true), use(if_false));
    }
    if (ir::is_float(inst.type)) {
        const a64::VRegister f = float_of(inst.type);
        return encoded({result(), use(if_true), use(if_false)})->fcsel(f, f, f, condition_code(holds));
    }
    // The instruction can increment, invert or negate its second choice.
    auto change_of = [&](Value value) {
        if (equals(value, 1) || (absorbs(value, Op::add) && equals(at(value).b(), 1))) return Op::add;
        if (equals(value, -1) || absorbs(value, Op::bit_not)) return Op::bit_not;
        return absorbs(value, Op::neg) ? Op::neg : Op::nop;
    };
    if (change_of(if_false) == Op::nop && change_of(if_true) != Op::nop) {
        std::swap(if_true, if_false);
        holds = negate(holds);
    }
    const Op change = change_of(if_false);
    const Part second = change == Op::nop       ? use_or_zero(if_false)
                        : is_constant(if_false) ? zero_register()
                                                : use(at(if_false).a());
    const a64::Register r = integer_of(inst.type);
    const auto instruction = encoded({result(), use_or_zero(if_true), second});
    switch (change) {
    case Op::add: return instruction->csinc(r, r, r, condition_code(holds));
    case Op::bit_not: return instruction->csinv(r, r, r, condition_code(holds));
    case Op::neg: return instruction->csneg(r, r, r, condition_code(holds));
    default: return instruction->csel(r, r, r, condition_code(holds));
    }
}

void Selector::select_check(const Inst& inst) {
    auto trap = [&](Comparison fails, ir::Trap kind) { jump_on(fails, Macro::trap, static_cast<int64_t>(kind)); };
    switch (inst.op) {
    case Op::check_null: return trap({Condition::eq, inst.a()}, ir::Trap::null_reference);
    case Op::check_address:
        encoded({zero_register(), use(inst.a())})->subs(a64::x0, a64::x0, ir::null_page_size);
        return emit_on(Cc::lo, Macro::trap, static_cast<int64_t>(ir::Trap::null_reference));
    case Op::check_bounds: return trap({Condition::uge, inst.a(), inst.b()}, ir::Trap::index_out_of_range);
    default: return trap(comparison_of(inst.a()), static_cast<ir::Trap>(inst.aux));
    }
}

}  // namespace kiln::backend::arm64
