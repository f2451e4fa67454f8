#include "backend/arm64/select/selector.hpp"
#include "support/error.hpp"

namespace kiln::backend::arm64 {

/// A product and a sum are never fused unless the IR says so, since that would round once instead of twice.
void Selector::select_float(const Inst& inst) {
    const a64::VRegister f = float_of(inst.type);
    auto binary = [&] { return encoded({result(), use(inst.a()), use(inst.b())}); };
    auto unary = [&](Unary instruction) { apply(instruction, f, f, result(), use(inst.a())); };
    switch (inst.op) {
    case Op::add: return binary()->fadd(f, f, f);
    case Op::sub: return binary()->fsub(f, f, f);
    case Op::mul: return binary()->fmul(f, f, f);
    case Op::div: return binary()->fdiv(f, f, f);
    case Op::neg: return unary(&A::fneg);
    case Op::abs: return unary(&A::fabs);
    case Op::sqrt: return unary(&A::fsqrt);
    case Op::round: return unary(rounding_for(inst.aux));
    case Op::fma: return encoded({result(), use(inst.a()), use(inst.b()), use(inst.c())})->fmadd(f, f, f, f);
    default: KILN_UNREACHABLE();
    }
}

Selector::Unary Selector::rounding_for(uint8_t mode) {
    constexpr Unary instructions[] = {&A::frintn, &A::frintm, &A::frintp, &A::frintz};
    return instructions[mode];
}

/// The conversions to integers saturate and take NaN to 0, just as the IR's do.
void Selector::select_conversion(const Inst& inst) {
    const Value a = inst.a();
    const Type from = type_of(a), to = inst.type;
    if (inst.op == Op::bitcast && is_memory(a)) return load(vreg_of(current_), memory_of(at(a)));
    const auto instruction = encoded({result(), use(a)});
    switch (inst.op) {
    case Op::int_to_float: return instruction->scvtf(float_of(to), integer_of(from));
    case Op::uint_to_float: return instruction->ucvtf(float_of(to), integer_of(from));
    case Op::float_to_int: return instruction->fcvtzs(integer_of(to), float_of(from));
    case Op::float_to_uint: return instruction->fcvtzu(integer_of(to), float_of(from));
    case Op::float_to_float:
        return from == to ? instruction->fmov(float_of(to), float_of(from))
                          : instruction->fcvt(float_of(to), float_of(from));
    case Op::bitcast:
        return ir::is_integer(to) ? instruction->fmov(integer_of(to), float_of(from))
                                  : instruction->fmov(float_of(to), integer_of(from));
    default: KILN_UNREACHABLE();
    }
}

}  // namespace kiln::backend::arm64
