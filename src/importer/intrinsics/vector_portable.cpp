// Intrinsics for Vector128, Vector256 and Vector<T>. Other methods run their CIL, which mostly builds on these.

#include "importer/intrinsics/vector_call.hpp"
#include "ir/target.hpp"

namespace kiln::importer {

namespace {

bool is_real(const VectorCall& v) { return ir::is_float(v.lane); }

/// The argument as a vector: a scalar is broadcast.
Value spread(VectorCall& v, size_t index) { return v.shape()[index] == 's' ? v.broadcast(v[index]) : v[index]; }

template <Op op>
bool binary(VectorCall& v) {
    if (op == Op::div && !is_real(v)) return false;
    Value a = spread(v, 0);
    return v.give(v.binary(op, a, spread(v, 1)));
}

template <Op op>
bool unary(VectorCall& v) {
    return (op != Op::sqrt || is_real(v)) && v.give(v.unary(op, v[0]));
}

template <Op op>
bool shift(VectorCall& v) {
    bool is_logical = op == Op::sar && !is_real(v) && !ir::is_signed(v.lane);
    return v.give(v.with(ir::integer_lane(ir::log2_size(v.lane), true)).shift(is_logical ? Op::shr : op, v[0], v[1]));
}

template <ir::Rounding mode>
bool round(VectorCall& v) {
    return v.give(is_real(v) ? v.round(v[0], mode) : v[0]);
}

/// On floats, `Min` and `Max` run as CIL, which orders NaNs and signed zeros. The `Native` variants need not.
template <bool greatest, bool native>
bool extreme(VectorCall& v) {
    return (native || !is_real(v)) && v.give(greatest ? v.max(v[0], v[1]) : v.min(v[0], v[1]));
}

template <VectorOp op>
bool saturating(VectorCall& v) {
    if (ir::size_of(v.lane) > 2) return false;
    return v.give(v.emit(op, {v[0], v[1]}));
}

bool multiply_add(VectorCall& v) { return is_real(v) && v.give(v.fma(v[0], v[1], v[2])); }

template <Condition condition>
bool compare(VectorCall& v) {
    return v.give(v.compare(condition, v[0], v[1]));
}

template <Condition condition, bool all>
Value quantified(VectorCall& v) {
    if (ir::target.has_neon) {  // which has no instruction for the sign bits
        Value mask = v.compare(condition, v[0], v[1]);
        return all ? v.is_zero(v.unary(Op::bit_not, mask)) : v.e.is_zero(v.is_zero(mask));
    }
    Value lanes = v.with(Lane::u8).sign_bits(v.compare(condition, v[0], v[1]));
    if (!all) return v.e.is_non_zero(lanes);
    return v.e.compare(Condition::eq, lanes, v.e.i32(v.type == ir::Type::v128 ? UINT16_MAX : -1));
}

template <Condition condition, bool all>
bool test(VectorCall& v) {
    return v.give(quantified<condition, all>(v));
}

Value are_equal(VectorCall& v) {
    if (is_real(v)) return quantified<Condition::eq, true>(v);
    Value a = v[0];
    Value b = v[1];
    return v.is_zero(b == v.splat(0) ? a : v.binary(Op::bit_xor, a, b));
}

bool create(VectorCall& v) {
    size_t count = v.shape().size();
    if (v.shape() == "s") return v.give(v.broadcast(v[0]));
    if (v.shape() == "v" || v.shape() == "vv") {
        Value lower = v[0];
        return v.give(v.result().join(lower, count == 1 ? lower : v[1]));
    }
    if (count != v.count() || v.shape().find_first_not_of('s') != std::string_view::npos) return false;
    std::span<Value> scalars = v.e.arena().array<Value>(count);
    for (size_t i = 0; i < count; ++i) scalars[i] = v[i];
    return v.give(v.from_scalars(scalars));
}

/// Reinterprets the bits as another vector type, truncated or padded with zeros.
bool reinterpret(VectorCall& v) { return is_hardware_vector(v.call.result_type()) && v.give(v.result().resize(v[0])); }

template <uint8_t which>
bool get_half(VectorCall& v) {
    return v.type == ir::Type::v256 && v.give(v.half(v[0], which));
}

template <uint8_t which>
bool with_half(VectorCall& v) {
    return v.give(v.emit(VectorOp::insert_half, {v[0], v[1]}, which));
}

std::optional<uint32_t> lane_index(VectorCall& v) {
    std::optional<int64_t> index = v.constant(1);
    if (!index || *index < 0 || *index >= v.count()) return std::nullopt;
    return static_cast<uint32_t>(*index);
}

bool get_element(VectorCall& v) { return lane_index(v) && v.give(v.extract(v[0], *lane_index(v))); }
bool with_element(VectorCall& v) { return lane_index(v) && v.give(v.insert(v[0], *lane_index(v), v[2])); }

/// Argument `first` is an address, and the next, if there is one, counts elements from it.
Value element_address(VectorCall& v, size_t first) {
    Value base = v.address(first);
    if (v.shape().size() == first + 1) return base;
    Value bytes = v.e.binary(Op::shl, v[first + 1], v.e.i32(static_cast<int32_t>(ir::log2_size(v.lane))));
    return v.e.binary(Op::add, base, bytes);
}

bool load(VectorCall& v) { return v.give(v.load(element_address(v, 0))); }

bool store(VectorCall& v) {
    Value vector = v[0];
    return v.store(element_address(v, 1), vector);
}

/// The result for an out-of-range index is target-defined. On x86 the class library relies on `pshufb`'s behaviour.
bool shuffle_natively(VectorCall& v) {
    if (ir::size_of(v.lane) == 1 && v.type == ir::Type::v128)
        return v.give(v.emit(VectorOp::lookup_bytes, {v[0], v[1]}));
    return v.give(v.shuffle(v[0], v[1]));
}

bool convert_to_single(VectorCall& v) {
    return v.lane == Lane::i32 && v.give(v.with(Lane::f32).emit(VectorOp::from_int32, {v[0]}));
}

using enum Condition;
using V = VectorOp;

constexpr VectorMethod methods[] = {
    {"get_Zero", "", [](VectorCall& v) { return v.give(v.splat(0)); }},
    {"get_AllBitsSet", "", [](VectorCall& v) { return v.give(v.splat(UINT64_MAX)); }},
    {"get_Indices", "", [](VectorCall& v) { return v.give(v.indices()); }},
    {"CreateScalar", "s", [](VectorCall& v) { return v.give(v.from_scalar(v[0])); }},
    {"CreateScalarUnsafe", "s", [](VectorCall& v) { return v.give(v.from_scalar(v[0], false)); }},
    {"ToScalar", "v", [](VectorCall& v) { return v.give(v.extract(v[0], 0)); }},
    {"GetElement", "vs", get_element},
    {"WithElement", "vss", with_element},
    {"GetLower", "v", get_half<0>},
    {"GetUpper", "v", get_half<1>},
    {"WithLower", "vv", with_half<0>},
    {"WithUpper", "vv", with_half<1>},
    {"ToVector256", "v", reinterpret},
    {"ToVector256Unsafe", "v", reinterpret},
    {"Load", "p", load},
    {"LoadUnsafe", "p", load},
    {"LoadUnsafe", "ps", load},
    {"Store", "vp", store},
    {"StoreUnsafe", "vp", store},
    {"StoreUnsafe", "vps", store},

    {"op_Addition", "vv", binary<Op::add>},
    {"op_Subtraction", "vv", binary<Op::sub>},
    {"op_Multiply", "vv", binary<Op::mul>},
    {"op_Multiply", "vs", binary<Op::mul>},
    {"op_Multiply", "sv", binary<Op::mul>},
    {"op_Division", "vv", binary<Op::div>},
    {"op_Division", "vs", binary<Op::div>},
    {"op_BitwiseAnd", "vv", binary<Op::bit_and>},
    {"op_BitwiseOr", "vv", binary<Op::bit_or>},
    {"op_ExclusiveOr", "vv", binary<Op::bit_xor>},
    {"op_OnesComplement", "v", unary<Op::bit_not>},
    {"op_UnaryNegation", "v", unary<Op::neg>},
    {"op_LeftShift", "vs", shift<Op::shl>},
    {"op_RightShift", "vs", shift<Op::sar>},
    {"op_UnsignedRightShift", "vs", shift<Op::shr>},
    {"AndNot", "vv", [](VectorCall& v) { return v.give(v.and_not(v[0], v[1])); }},
    {"Abs", "v", unary<Op::abs>},
    {"Sqrt", "v", unary<Op::sqrt>},
    {"SquareRoot", "v", unary<Op::sqrt>},
    {"Floor", "v", round<ir::Rounding::down>},
    {"Ceiling", "v", round<ir::Rounding::up>},
    {"Truncate", "v", round<ir::Rounding::toward_zero>},
    {"Round", "v", round<ir::Rounding::nearest_even>},
    {"Min", "vv", extreme<false, false>},
    {"Max", "vv", extreme<true, false>},
    {"MinNative", "vv", extreme<false, true>},
    {"MaxNative", "vv", extreme<true, true>},
    {"AddSaturate", "vv", saturating<V::add_saturating>},
    {"SubtractSaturate", "vv", saturating<V::sub_saturating>},
    {"FusedMultiplyAdd", "vvv", multiply_add},
    {"MultiplyAddEstimate", "vvv", multiply_add},
    {"Sum", "v", [](VectorCall& v) { return v.give(v.sum(v[0])); }},
    {"Dot", "vv", [](VectorCall& v) { return v.give(v.sum(v.binary(Op::mul, v[0], v[1]))); }},

    {"op_Equality", "vv", [](VectorCall& v) { return v.give(are_equal(v)); }},
    {"op_Inequality", "vv", [](VectorCall& v) { return v.give(v.e.is_zero(are_equal(v))); }},
    {"Equals", "vv", compare<eq>},
    {"EqualsAny", "vv", test<eq, false>},
    {"LessThan", "vv", compare<lt>},
    {"LessThanAll", "vv", test<lt, true>},
    {"LessThanAny", "vv", test<lt, false>},
    {"LessThanOrEqual", "vv", compare<le>},
    {"LessThanOrEqualAll", "vv", test<le, true>},
    {"LessThanOrEqualAny", "vv", test<le, false>},
    {"GreaterThan", "vv", compare<gt>},
    {"GreaterThanAll", "vv", test<gt, true>},
    {"GreaterThanAny", "vv", test<gt, false>},
    {"GreaterThanOrEqual", "vv", compare<ge>},
    {"GreaterThanOrEqualAll", "vv", test<ge, true>},
    {"GreaterThanOrEqualAny", "vv", test<ge, false>},
    {"ConditionalSelect", "vvv", [](VectorCall& v) { return v.give(v.select(v[0], v[1], v[2])); }},
    {"ExtractMostSignificantBits", "v", [](VectorCall& v) { return v.give(v.sign_bits(v[0])); }},

    {"Shuffle", "vv", [](VectorCall& v) { return v.give(v.shuffle(v[0], v[1])); }},
    {"ShuffleNative", "vv", shuffle_natively},
    {"WidenLower", "v", [](VectorCall& v) { return v.give(v.widen(v[0], 0)); }},
    {"WidenUpper", "v", [](VectorCall& v) { return v.give(v.widen(v[0], 1)); }},
    {"Narrow", "vv", [](VectorCall& v) { return v.give(v.narrow(v[0], v[1])); }},
    {"ConvertToSingle", "v", convert_to_single},
    {"ConvertToInt32", "v", [](VectorCall& v) { return v.give(v.to_int32_saturating(v[0])); }},
    {"ConvertToInt32Native", "v", [](VectorCall& v) { return v.give(v.emit(V::to_int32, {v[0]})); }},
};

/// The static properties of a vector type that say nothing of vectors in their signatures.
bool expand_property(VectorCall& v) {
    Type* owner = v.call.method->owner();
    if (!is_hardware_vector(owner)) return false;
    std::string_view name = v.call.method->name();
    bool is_supported = lane_of(owner->arguments()[0]).has_value();
    if (name == "get_IsSupported") return give(v.call, v.e.boolean_constant(is_supported));
    if (name != "get_Count" || !is_supported) return false;
    return v.give(v.e.i32(static_cast<int32_t>(owner->size() / owner->arguments()[0]->size())));
}

}  // namespace

bool expand_portable_vector(VectorCall& v) {
    if (!v.has_vectors()) return expand_property(v);
    std::string_view name = v.call.method->name();
    if (name == "Create") return create(v);
    if (name.starts_with("As") && v.shape() == "v") return reinterpret(v);
    return expand_from(methods, v);
}

std::span<const VectorMethod> portable_vector_methods() { return methods; }

}  // namespace kiln::importer
