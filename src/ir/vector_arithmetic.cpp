// The part of VectorBuilder that computes.

#include <algorithm>

#include "ir/vector_builder.hpp"
#include "support/error.hpp"

namespace kiln::ir {

using V = VectorOp;

namespace {

uint64_t sign_of(Lane lane) { return uint64_t{1} << (size_of(lane) * 8 - 1); }

}  // namespace

Value VectorBuilder::binary(Op op, Value a, Value b) const {
    bool real = is_float(lane);
    switch (op) {
    case Op::add: return emit(real ? for_reals(V::addps) : for_integers(V::paddb), {a, b});
    case Op::sub: return emit(real ? for_reals(V::subps) : for_integers(V::psubb), {a, b});
    case Op::mul: return real ? emit(for_reals(V::mulps), {a, b}) : multiply(a, b);
    case Op::div: return emit(for_reals(V::divps), {a, b});
    case Op::bit_and: return emit(real ? V::andps : V::pand, {a, b});
    case Op::bit_or: return emit(real ? V::orps : V::por, {a, b});
    case Op::bit_xor: return emit(real ? V::xorps : V::pxor, {a, b});
    default: KILN_UNREACHABLE();
    }
}

Value VectorBuilder::multiply(Value a, Value b) const {
    if (size_of(lane) == 2 || size_of(lane) == 4) return emit(size_of(lane) == 2 ? V::pmullw : V::pmulld, {a, b});
    if (size_of(lane) == 1) {
        Value low_bytes = with(Lane::u16).splat(UINT8_MAX);
        Value even = emit(V::pand, {emit(V::pmullw, {a, b}), low_bytes});
        Value odd = emit(V::pmullw, {emit(V::psrlw, {a}, 8), and_not(b, low_bytes)});
        return emit(V::por, {even, odd});
    }
    Value crossed = emit(V::pmulld, {a, emit(V::pshufd, {b}, 0xB1)});
    Value high = emit(V::psllq, {emit(V::paddd, {crossed, emit(V::psrlq, {crossed}, 32)})}, 32);
    return emit(V::paddq, {emit(V::pmuludq, {a, b}), high});
}

Value VectorBuilder::unary(Op op, Value a) const {
    switch (op) {
    case Op::bit_not: return binary(Op::bit_xor, a, splat(UINT64_MAX));
    case Op::neg: return is_float(lane) ? binary(Op::bit_xor, a, splat(sign_of(lane))) : binary(Op::sub, splat(0), a);
    case Op::sqrt: return emit(for_reals(V::sqrtps), {a});
    case Op::abs:
        if (is_float(lane)) return binary(Op::bit_and, a, splat(~sign_of(lane)));
        if (!is_signed(lane)) return a;
        return lane == Lane::i64 ? emit(V::blendvpd, {a, unary(Op::neg, a), a}) : emit(for_integers(V::pabsb), {a});
    default: KILN_UNREACHABLE();
    }
}

Value VectorBuilder::shift(Op op, Value a, Value count) const {
    count = build.binary(Op::bit_and, count, build.i32(static_cast<int32_t>(size_of(lane) * 8 - 1)));
    if (op == Op::sar && (size_of(lane) == 1 || size_of(lane) == 8)) return shift_right_signed(a, count);
    V first = op == Op::shl ? V::psllw : op == Op::shr ? V::psrlw : V::psraw;
    V instruction = first + (size_of(lane) == 1 ? 0 : log2_size(lane) - 1);
    Value shifted = build.function.is_constant(count)
                        ? emit(instruction, {a}, static_cast<uint8_t>(build.function[count].imm))
                        : emit(instruction, {a, emit(V::movd, Type::v128, {count})});
    if (size_of(lane) != 1) return shifted;
    return emit(V::pand, {shifted, broadcast(build.binary(op, build.i32(UINT8_MAX), count))});
}

/// Shifts in zeros, and then extends the sign from where it has gone.
Value VectorBuilder::shift_right_signed(Value a, Value count) const {
    VectorBuilder numbers = with(integer_lane(log2_size(lane), false));
    Value top = build.integer(numbers.scalar_type(), static_cast<int64_t>(sign_of(lane)));
    Value sign = numbers.broadcast(build.binary(Op::shr, top, count));
    return numbers.binary(Op::sub, emit(V::pxor, {shift(Op::shr, a, count), sign}), sign);
}

Value VectorBuilder::and_not(Value a, Value removed) const {
    return emit(is_float(lane) ? V::andnps : V::pandn, {removed, a});
}

Value VectorBuilder::extreme(bool greatest, Value a, Value b) const {
    if (is_float(lane)) return emit(for_reals(greatest ? V::maxps : V::minps), {a, b});
    if (size_of(lane) == 8) return emit(V::blendvpd, {b, a, greatest ? greater(a, b) : greater(b, a)});
    V first = is_signed(lane) ? (greatest ? V::pmaxsb : V::pminsb) : (greatest ? V::pmaxub : V::pminub);
    return emit(for_integers(first), {a, b});
}

Value VectorBuilder::round(Value a, Rounding mode) const {
    constexpr uint8_t no_inexact_exception = 8;
    return emit(for_reals(V::roundps), {a}, static_cast<uint8_t>(mode) | no_inexact_exception);
}

Value VectorBuilder::sum(Value a) const {
    VectorBuilder narrow = with(Type::v128);
    if (type == Type::v256) {
        Value lower = half(a, 0);
        Value upper = half(a, 1);
        if (!is_float(lane)) return narrow.sum(narrow.binary(Op::add, lower, upper));
        Value first = narrow.sum(lower);
        return build.binary(Op::add, first, narrow.sum(upper));
    }
    for (uint32_t distance = size_of(lane); distance < bytes(); distance *= 2) {
        a = binary(Op::add, a, emit(V::psrldq, {a}, static_cast<uint8_t>(distance)));
    }
    return extract(a, 0);
}

Value VectorBuilder::greater(Value a, Value b) const {
    if (!is_signed(lane)) {
        a = emit(V::pxor, {a, splat(sign_of(lane))});
        b = emit(V::pxor, {b, splat(sign_of(lane))});
    }
    return emit(for_integers(V::pcmpgtb), {a, b});
}

Value VectorBuilder::compare(Condition condition, Value a, Value b) const {
    using enum Condition;
    if (is_float(lane)) {
        constexpr uint8_t predicates[] = {0x00, 0x04, 0x11, 0x12, 0x1E, 0x1D, 0x19, 0x1A, 0x16, 0x15};
        return emit(for_reals(V::cmpps), {a, b}, predicates[static_cast<size_t>(condition)]);
    }
    if (condition == eq) return emit(for_integers(V::pcmpeqb), {a, b});
    if (condition == gt) return greater(a, b);
    if (condition == lt) return greater(b, a);
    if (condition == ne || size_of(lane) == 8) return unary(Op::bit_not, compare(negate(condition, Type::i32), a, b));
    return compare(eq, extreme(condition == ge, a, b), a);
}

Value VectorBuilder::select(Value mask, Value if_set, Value if_clear) const {
    const Inst& test = build.function[mask];
    auto op = static_cast<V>(test.imm);
    bool is_comparison = (op >= V::pcmpeqb && op <= V::pcmpgtq) || op == V::cmpps || op == V::cmppd;
    if (test.op == Op::vector && is_comparison) return emit(V::pblendvb, {if_clear, if_set, mask});
    Value set = binary(Op::bit_and, if_set, mask);
    return binary(Op::bit_or, set, and_not(if_clear, mask));
}

Value VectorBuilder::sign_bits(Value a) const {
    if (size_of(lane) >= 4) return emit(size_of(lane) == 4 ? V::movmskps : V::movmskpd, Type::i32, {a});
    if (size_of(lane) == 2) {
        Value lower = with(Type::v128).resize(a);
        a = emit(V::packsswb, Type::v128, {lower, type == Type::v256 ? half(a, 1) : splat(0)});
    }
    return emit(V::pmovmskb, Type::i32, {a});
}

Value VectorBuilder::is_zero(Value a) const {
    Inst& inst = build.function[a];
    Value operands[] = {a, a};
    if (inst.op == Op::vector && static_cast<V>(inst.imm) == V::pand) {
        std::copy_n(build.function.operands(inst).begin(), 2, operands);
    }
    return emit(V::ptest, Type::i32, operands, static_cast<uint8_t>(VectorTest::none_in_common));
}

}  // namespace kiln::ir
