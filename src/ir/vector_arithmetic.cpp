// VectorBuilder's arithmetic and comparisons.

#include "ir/vector_builder.hpp"
#include "support/error.hpp"

namespace kiln::ir {

using V = VectorOp;

namespace {

uint64_t sign_of(Lane lane) { return uint64_t{1} << (size_of(lane) * 8 - 1); }

}  // namespace

Value VectorBuilder::binary(Op op, Value a, Value b) const {
    switch (op) {
    case Op::add: return emit(V::add, {a, b});
    case Op::sub: return emit(V::sub, {a, b});
    case Op::mul: return multiply(a, b);
    case Op::div: return emit(V::div, {a, b});
    case Op::bit_and: return emit(V::bit_and, {a, b});
    case Op::bit_or: return emit(V::bit_or, {a, b});
    case Op::bit_xor: return emit(V::bit_xor, {a, b});
    default: KILN_UNREACHABLE();
    }
}

Value VectorBuilder::multiply(Value a, Value b) const {
    if (has(V::mul)) return emit(V::mul, {a, b});
    if (size_of(lane) == 1) {
        // The even and the odd bytes are multiplied separately, in 16-bit lanes.
        VectorBuilder pairs = with(Lane::u16);
        Value low_bytes = pairs.splat(UINT8_MAX);
        Value even = emit(V::bit_and, {pairs.emit(V::mul, {a, b}), low_bytes});
        Value odd = pairs.emit(V::mul, {pairs.emit(V::shr, {a}, 8), and_not(b, low_bytes)});
        return emit(V::bit_or, {even, odd});
    }
    // Long multiplication in 32-bit halves: low * low, plus the two cross products shifted up.
    constexpr uint8_t swap_neighbours = 0b10'11'00'01;
    VectorBuilder halves = with(Lane::u32);
    Value crossed = halves.emit(V::mul, {a, halves.emit(V::permute, {b}, swap_neighbours)});
    Value high = emit(V::shl, {halves.emit(V::add, {crossed, emit(V::shr, {crossed}, 32)})}, 32);
    return emit(V::add, {with(Lane::u64).emit(V::mul_low_halves, {a, b}), high});
}

Value VectorBuilder::unary(Op op, Value a) const {
    switch (op) {
    case Op::bit_not: return binary(Op::bit_xor, a, splat(UINT64_MAX));
    case Op::neg: return is_float(lane) ? binary(Op::bit_xor, a, splat(sign_of(lane))) : binary(Op::sub, splat(0), a);
    case Op::sqrt: return emit(V::sqrt, {a});
    case Op::abs:
        if (is_float(lane)) return binary(Op::bit_and, a, splat(~sign_of(lane)));
        if (!is_signed(lane)) return a;
        return has(V::abs) ? emit(V::abs, {a}) : emit(V::select_by_sign, {a, unary(Op::neg, a), a});
    default: KILN_UNREACHABLE();
    }
}

Value VectorBuilder::shift(Op op, Value a, Value count) const {
    count = build.binary(Op::bit_and, count, build.i32(static_cast<int32_t>(size_of(lane) * 8 - 1)));
    V kind = op == Op::shl ? V::shl : op == Op::shr ? V::shr : V::sar;
    if (has(V::shift_lanes)) {
        if (build.function.is_constant(count)) return emit(kind, {a}, static_cast<uint8_t>(build.function[count].imm));
        Value counts = with(Lane::i8).broadcast(op == Op::shl ? count : build.unary(Op::neg, count));
        return with(integer_lane(log2_size(lane), op == Op::sar)).emit(V::shift_lanes, {a, counts});
    }
    if (op == Op::sar && !has(V::sar)) return shift_right_signed(a, count);
    // Bytes are shifted in pairs, and the bits that crossed over are then masked off.
    VectorBuilder shifter = size_of(lane) == 1 ? with(Lane::i16) : *this;
    Value shifted = build.function.is_constant(count)
                        ? shifter.emit(kind, {a}, static_cast<uint8_t>(build.function[count].imm))
                        : shifter.emit(kind, {a, with(Lane::i32).emit(V::from_scalar, Type::v128, {count})});
    if (size_of(lane) != 1) return shifted;
    return emit(V::bit_and, {shifted, broadcast(build.binary(op, build.i32(UINT8_MAX), count))});
}

/// A logical shift, and then a sign extension from the sign bit's new position: `(x ^ sign) - sign`.
Value VectorBuilder::shift_right_signed(Value a, Value count) const {
    VectorBuilder numbers = with(integer_lane(log2_size(lane), false));
    Value top = build.integer(numbers.scalar_type(), static_cast<int64_t>(sign_of(lane)));
    Value sign = numbers.broadcast(build.binary(Op::shr, top, count));
    return numbers.binary(Op::sub, numbers.emit(V::bit_xor, {shift(Op::shr, a, count), sign}), sign);
}

Value VectorBuilder::and_not(Value a, Value removed) const { return emit(V::not_and, {removed, a}); }

Value VectorBuilder::min_or_max(bool is_max, Value a, Value b) const {
    if (is_float(lane) || size_of(lane) < 8) return emit(is_max ? V::max : V::min, {a, b});
    return emit(V::select_by_sign, {b, a, is_max ? greater(a, b) : greater(b, a)});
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
    if (has(V::sum)) return extract(emit(V::sum, {a}), 0);
    for (uint32_t distance = size_of(lane); distance < bytes(); distance *= 2) {
        a = binary(Op::add, a, emit(V::shift_bytes, {a}, static_cast<uint8_t>(distance)));
    }
    return extract(a, 0);
}

Value VectorBuilder::greater(Value a, Value b) const {
    if (!has_lane(V::greater, lane)) {
        a = emit(V::bit_xor, {a, splat(sign_of(lane))});
        b = emit(V::bit_xor, {b, splat(sign_of(lane))});
    }
    return emit(V::greater, {a, b});
}

Value VectorBuilder::compare(Condition condition, Value a, Value b) const {
    using enum Condition;
    if (is_float(lane)) return emit(V::compare, {a, b}, static_cast<uint8_t>(condition));
    if (condition == eq) return emit(V::equal, {a, b});
    if (condition == gt) return greater(a, b);
    if (condition == lt) return greater(b, a);
    if (condition != ne && has(V::greater_equal))
        return emit(V::greater_equal, {condition == ge ? a : b, condition == ge ? b : a});
    if (condition == ne || size_of(lane) == 8) return unary(Op::bit_not, compare(negate(condition, Type::i32), a, b));
    return compare(eq, min_or_max(condition == ge, a, b), a);
}

Value VectorBuilder::select(Value mask, Value if_set, Value if_clear) const {
    if constexpr (target.has_neon) {
        return with(Lane::i8).emit(V::select_bits, {mask, if_set, if_clear});
    } else {
        if (is_mask(mask)) return with(Lane::i8).emit(V::select_by_sign, {if_clear, if_set, mask});
        Value set = binary(Op::bit_and, if_set, mask);
        return binary(Op::bit_or, set, and_not(if_clear, mask));
    }
}

Value VectorBuilder::sign_bits(Value a) const {
    if (has(V::sign_bits)) return emit(V::sign_bits, Type::i32, {a});
    Value lower = with(Type::v128).resize(a);
    Value packed = emit(V::pack_signed, Type::v128, {lower, type == Type::v256 ? half(a, 1) : splat(0)});
    return with(Lane::i8).emit(V::sign_bits, Type::i32, {packed});
}

Value VectorBuilder::is_zero(Value a) const {
    if (!is_vector_op(build.function[a], V::bit_and, Lane::i8)) return emit(V::disjoint, Type::i32, {a, a});
    std::span<const Value> operands = build.function.operands(a);
    return emit(V::disjoint, Type::i32, {operands[0], operands[1]});
}

}  // namespace kiln::ir
