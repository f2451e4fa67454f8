// Math and bit operations that are one instruction or a few.

#include "importer/intrinsics/intrinsics.hpp"
#include "importer/merge.hpp"

namespace kiln::importer {

namespace {

Type* parameter(const Call& call, size_t index = 0) { return call.method->signature().parameters[index]; }

Value argument(Emitter& e, Call& call, size_t index = 0) {
    return e.coerce(call.arguments[index], parameter(call, index)).value;
}

bool takes_floats(const Call& call, size_t count) {
    return call.arguments.size() == count && (parameter(call)->is(Known::f32) || parameter(call)->is(Known::f64));
}

bool takes_integers(const Call& call, size_t count) {
    return call.arguments.size() == count && parameter(call)->is_primitive() && !takes_floats(call, count);
}

bool is_unsigned(Type* type) {
    using enum types::ElementType;
    types::ElementType kind = type->storage();
    return kind == u1 || kind == u2 || kind == u4 || kind == u8 || kind == u;
}

bool give_number(Emitter& e, Call& call, Value value) {
    Type* type = call.result_type();
    if (kind_of(type) == Kind::i32 && e.type_of(value) == ir::Type::i64)
        value = e.emit(Op::truncate, ir::Type::i32, value);
    return give(call, e.item_of(type, value));
}

template <Op op>
bool float_unary(Emitter& e, Call& call) {
    return takes_floats(call, 1) && give_number(e, call, e.unary(op, argument(e, call)));
}

template <ir::Rounding mode>
bool round(Emitter& e, Call& call) {
    if (!takes_floats(call, 1)) return false;
    Value x = argument(e, call);
    return give_number(e, call, e.emit(Op::round, e.type_of(x), x, ir::no_value, ir::no_value, 0, uint8_t(mode)));
}

bool multiply_add(Emitter& e, Call& call) {
    Value x = argument(e, call);
    return give_number(e, call, e.emit(Op::fma, e.type_of(x), x, argument(e, call, 1), argument(e, call, 2)));
}

/// The `Estimate` methods are allowed to be exact, so this just divides.
template <bool of_root>
bool reciprocal(Emitter& e, Call& call) {
    Value x = argument(e, call);
    return give_number(e, call, e.binary(Op::div, e.real(e.type_of(x), 1), of_root ? e.unary(Op::sqrt, x) : x));
}

bool is_constant_but_not_zero_or_nan(Emitter& e, Value x) {
    if (!e.function.is_constant(x)) return false;
    const Value zero = e.real(e.type_of(x), 0);
    return e.constant_of(e.compare(Condition::lt, x, zero)) == 1 ||
           e.constant_of(e.compare(Condition::gt, x, zero)) == 1;
}

/// A plain choice takes its second operand when neither wins. So the two orders agree, except on a NaN, which is the
/// result, and on zeros of opposite signs, which are ordered.
Item choose_float(Emitter& e, Call& call, Condition wins) {
    const Value a = argument(e, call, 0), b = argument(e, call, 1);
    const auto plain = [&](Value first, Value second) {
        return e.select(e.compare(wins, first, second), first, second);
    };
    const auto item = [&](Value value) { return e.item_of(call.result_type(), value); };
    if (is_constant_but_not_zero_or_nan(e, a)) return item(plain(a, b));
    if (is_constant_but_not_zero_or_nan(e, b)) return item(plain(b, a));

    const ir::Type type = e.type_of(a), word = type == ir::Type::f32 ? ir::Type::i32 : ir::Type::i64;
    const auto bits = [&](Value value) { return e.emit(Op::bitcast, word, value); };
    const Value usual = plain(a, b);
    Merge merge(e);
    e.divert(e.compare(Condition::ne, bits(usual), bits(plain(b, a))), never, [&] {
        const Value sign = e.binary(wins == Condition::gt ? Op::bit_and : Op::bit_or, bits(a), bits(b));
        const Value nan = e.select(e.compare(Condition::eq, a, a), bits(b), bits(a));
        merge.add(item(e.emit(Op::bitcast, type, e.select(e.compare(Condition::eq, a, b), sign, nan))));
    });
    return merge.finish(item(usual));
}

template <Condition if_signed, Condition if_unsigned>
bool choose(Emitter& e, Call& call) {
    if (takes_floats(call, 2) && e.optimizing()) return give(call, choose_float(e, call, if_signed));
    if (!takes_integers(call, 2)) return false;
    Value a = argument(e, call, 0);
    Value b = argument(e, call, 1);
    return give_number(e, call,
                       e.select(e.compare(is_unsigned(parameter(call)) ? if_unsigned : if_signed, a, b), a, b));
}

/// The overloads that give the high half, and the low half through a byref.
bool big_multiply(Emitter& e, Call& call) {
    if (call.arguments.size() != 3 || kind_of(parameter(call, 0)) != Kind::i64 ||
        parameter(call, 0) != parameter(call, 1)) {
        return false;
    }
    Value a = argument(e, call, 0);
    Value b = argument(e, call, 1);
    e.write(parameter(call), e.dereference(call.arguments[2]), {Kind::i64, e.binary(Op::mul, a, b)});
    return give_number(e, call, e.binary(is_unsigned(parameter(call)) ? Op::umul_high : Op::mul_high, a, b));
}

constexpr Intrinsic math_methods[] = {
    {"Sqrt", float_unary<Op::sqrt>},
    {"Abs", float_unary<Op::abs>},
    {"Floor", round<ir::Rounding::down>},
    {"Ceiling", round<ir::Rounding::up>},
    {"Truncate", round<ir::Rounding::toward_zero>},
    {"Round", round<ir::Rounding::nearest_even>},
    {"FusedMultiplyAdd", multiply_add},
    {"ReciprocalEstimate", reciprocal<false>},
    {"ReciprocalSqrtEstimate", reciprocal<true>},
    {"Min", choose<Condition::lt, Condition::ult>},
    {"Max", choose<Condition::gt, Condition::ugt>},
    {"BigMul", big_multiply},
};

/// The result for an out-of-range value is platform-defined; kiln saturates.
bool convert_natively(Emitter& e, Call& call) {
    Method* saturating = call.method->owner()->get_method("ConvertToInteger");
    return give(call, call_direct(e, {e.loader.instantiate(saturating, call.method->arguments()), call.arguments}));
}

constexpr Intrinsic float_methods[] = {
    {"MultiplyAddEstimate", multiply_add},
    {"ConvertToIntegerNative", convert_natively},
};

template <Op op>
bool integer_unary(Emitter& e, Call& call) {
    return takes_integers(call, 1) && parameter(call)->size() >= 4 &&
           give_number(e, call, e.unary(op, argument(e, call)));
}

template <Op op>
bool rotate(Emitter& e, Call& call) {
    return give_number(e, call, e.binary(op, argument(e, call, 0), argument(e, call, 1)));
}

bool log2(Emitter& e, Call& call) {
    Value x = argument(e, call);
    ir::Type type = e.type_of(x);
    Value zeros = e.unary(Op::clz, e.binary(Op::bit_or, x, e.integer(type, 1)));
    return give_number(e, call, e.binary(Op::bit_xor, zeros, e.integer(type, type == ir::Type::i32 ? 31 : 63)));
}

constexpr Intrinsic bit_methods[] = {
    {"LeadingZeroCount", integer_unary<Op::clz>},
    {"TrailingZeroCount", integer_unary<Op::ctz>},
    {"PopCount", integer_unary<Op::popcount>},
    {"Log2", log2},
    {"RotateLeft", rotate<Op::rol>},
    {"RotateRight", rotate<Op::ror>},
};

constexpr Intrinsic binary_methods[] = {{"ReverseEndianness", integer_unary<Op::byte_swap>}};

constexpr IntrinsicType table[] = {
    {"System", "Math", math_methods},
    {"System", "MathF", math_methods},
    {"System", "Double", float_methods},
    {"System", "Single", float_methods},
    {"System.Numerics", "BitOperations", bit_methods},
    {"System.Buffers.Binary", "BinaryPrimitives", binary_methods},
};

}  // namespace

std::span<const IntrinsicType> numeric_intrinsics() { return table; }

}  // namespace kiln::importer
