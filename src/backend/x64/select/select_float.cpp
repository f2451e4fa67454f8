#include <utility>

#include "backend/x64/select/selector.hpp"
#include "support/error.hpp"

namespace kiln::backend::x64 {

namespace {

M for_type(M single, Type type) { return type == Type::f64 ? for_doubles(single) : single; }

/// The immediate of `vcmpss` and its kin.
int64_t predicate_of(ir::Condition condition) {
    constexpr uint8_t predicates[] = {0x00, 0x04, 0x11, 0x12, 0x1E, 0x1D, 0x19, 0x1A, 0x16, 0x15};
    return predicates[static_cast<size_t>(condition)];
}

}  // namespace

void Selector::select_float(const Inst& inst) {
    auto binary = [&](M single) {
        Value a = inst.a();
        Value b = inst.b();
        bool left_suits_memory = is_memory(a) || at(a).op == Op::constant;
        if (ir::has_any(inst.op, ir::commutative) && left_suits_memory && !is_memory(b)) std::swap(a, b);
        emit(for_type(single, inst.type), {result(), use(a), source(b)});
    };
    auto with_mask = [&](M mnemonic, uint64_t mask) {
        emit(mnemonic, {result(), use(inst.a()), operand(vector_constant(Type::v128, mask), Role::use_or_home)});
    };
    uint64_t sign = inst.type == Type::f64 ? 0x8000'0000'0000'0000 : 0x8000'0000'8000'0000;
    switch (inst.op) {
    case Op::add: return binary(M::vaddss);
    case Op::sub: return binary(M::vsubss);
    case Op::mul: return binary(M::vmulss);
    case Op::div: return binary(M::vdivss);
    case Op::neg: return with_mask(M::vxorps, sign);
    case Op::abs: return with_mask(M::vandps, ~sign);
    case Op::sqrt: emit(for_type(M::vsqrtss, inst.type), {result(), use(inst.a()), use(inst.a())}); return;
    case Op::round: {
        constexpr int64_t no_inexact_exception = 8;
        emit(for_type(M::vroundss, inst.type),
             {result(), use(inst.a()), use(inst.a()), immediate(inst.aux | no_inexact_exception)});
        return;
    }
    case Op::fma:
        return emit_fma(for_type(M::vfmadd231ss, inst.type), for_type(M::vfmadd213ss, inst.type), inst.a(), inst.b(),
                        inst.c());
    default: KILN_UNREACHABLE();
    }
}

void Selector::emit_fma(M into_addend, M into_factor, Value a, Value b, Value c) {
    if (is_memory(a)) std::swap(a, b);
    int64_t mnemonics = static_cast<int64_t>(into_addend) << 16 | static_cast<int64_t>(into_factor);
    emit(Idiom::fma, {result(), use(c), use(a), source(b)}, mnemonics).reuses_source = true;
}

void Selector::select_conversion(const Inst& inst) {
    Value a = inst.a();
    Type from = type_of(a);
    switch (inst.op) {
    case Op::int_to_float:
        // The instruction keeps the upper lanes of a source register. Giving it zero avoids a false dependency.
        emit(for_type(M::vcvtsi2ss, inst.type), {result(), operand(constant(Type::f64, 0), Role::use), source(a)});
        return;
    case Op::uint_to_float: emit(Idiom::uint_to_float, {result(), temporary(), use(a)}); return;
    case Op::float_to_int: emit(Idiom::float_to_int, {result(), use(a)}); return;
    case Op::float_to_uint: emit(Idiom::float_to_uint, {result(), use(a)}); return;
    case Op::float_to_float:
        if (from == inst.type) return void(emit(M::vmovaps, {result(), use(a)}));
        emit(from == Type::f32 ? M::vcvtss2sd : M::vcvtsd2ss, {result(), use(a), use(a)});
        return;
    case Op::bitcast:
        if (is_memory(a)) {
            emit(ir::is_integer(inst.type) ? M::mov : for_type(M::vmovss, inst.type), {result(), source(a)});
        } else {
            emit(size_of(from) == 4 ? M::vmovd : M::vmovq, {result(), use(a)});
        }
        return;
    default: KILN_UNREACHABLE();
    }
}

/// Selects branch-free code for a `select` of floats whose condition is a comparison of floats.
bool Selector::select_float_choice(const Inst& inst) {
    const Inst& test = at(inst.a());
    if (test.op != Op::compare || type_of(test.a()) != inst.type || !is_near(inst.a())) return false;
    ir::Condition condition = test.condition();
    Value if_true = inst.b();
    Value if_false = inst.c();
    if (ir::is_unsigned(condition)) {
        condition = ir::negate(condition, inst.type);
        std::swap(if_true, if_false);
    }
    bool in_order = if_true == test.a() && if_false == test.b();
    bool reversed = if_true == test.b() && if_false == test.a();
    if ((condition == ir::Condition::lt || condition == ir::Condition::gt) && (in_order || reversed)) {
        M single = (condition == ir::Condition::lt) == in_order ? M::vminss : M::vmaxss;
        emit(for_type(single, inst.type), {result(), use(if_true), use_or_home(if_false)});
        return true;
    }
    Vreg mask = new_vreg(inst.type);
    emit(for_type(M::vcmpss, inst.type),
         {operand(mask, Role::def), use(test.a()), use_or_home(test.b()), immediate(predicate_of(condition))});
    emit(for_type(M::vblendvps, inst.type), {result(), use(if_false), use(if_true), operand(mask, Role::use)});
    return true;
}

Cc Selector::compare_floats(ir::Condition condition, Value a, Value b) {
    using enum ir::Condition;
    // An unordered comparison sets the flags as "below" and "equal" do.
    if (condition == lt || condition == le || condition == ugt || condition == uge) {
        std::swap(a, b);
        condition = ir::mirror(condition);
    }
    emit(for_type(M::vucomiss, type_of(a)), {use(a), source(b)});
    switch (condition) {
    case eq: return Cc::float_equal;
    case ne: return Cc::float_not_equal;
    case gt: return Cc::a;
    case ge: return Cc::ae;
    case ult: return Cc::b;
    default: return Cc::be;
    }
}

}  // namespace kiln::backend::x64
