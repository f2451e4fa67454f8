// `Vector64`, and the methods of `Vector128` that take or give one. Most are the operation on a v128, with a suitable
// upper half. Other methods run their CIL.

#include <algorithm>

#include "importer/intrinsics/arm/instruction_table.hpp"

namespace kiln::importer {

namespace {

using Padding = VectorCall::Padding;

constexpr std::string_view lane_by_lane[] = {"get_Zero",
                                             "get_AllBitsSet",
                                             "get_Indices",
                                             "get_Count",
                                             "get_IsSupported",
                                             "CreateScalar",
                                             "CreateScalarUnsafe",
                                             "ToScalar",
                                             "op_Addition",
                                             "op_Subtraction",
                                             "op_Multiply",
                                             "op_Division",
                                             "op_BitwiseAnd",
                                             "op_BitwiseOr",
                                             "op_ExclusiveOr",
                                             "op_OnesComplement",
                                             "op_UnaryNegation",
                                             "op_LeftShift",
                                             "op_RightShift",
                                             "op_UnsignedRightShift",
                                             "AndNot",
                                             "Abs",
                                             "Sqrt",
                                             "Floor",
                                             "Ceiling",
                                             "Truncate",
                                             "Round",
                                             "Min",
                                             "Max",
                                             "MinNative",
                                             "MaxNative",
                                             "AddSaturate",
                                             "SubtractSaturate",
                                             "FusedMultiplyAdd",
                                             "MultiplyAddEstimate",
                                             "Equals",
                                             "LessThan",
                                             "LessThanOrEqual",
                                             "GreaterThan",
                                             "GreaterThanOrEqual",
                                             "ConditionalSelect",
                                             "ConvertToSingle",
                                             "ConvertToInt32",
                                             "ConvertToInt32Native",
                                             "WidenLower",
                                             "Load",
                                             "LoadUnsafe",
                                             "Store",
                                             "StoreUnsafe"};

/// The upper half with which the operation on a v128 gives this method's result, if there is one.
std::optional<Padding> padding_for(VectorCall& v, std::string_view name) {
    if (std::ranges::find(lane_by_lane, name) != std::end(lane_by_lane)) return Padding::undefined;
    if (name.starts_with("As") || (name == "Create" && v.shape() == "s")) return Padding::undefined;
    if (v.has_vectors() && (name == "GetElement" || name == "WithElement")) {
        const auto index = static_cast<uint64_t>(v.constant(1).value_or(-1));
        if (index < v.count() / 2) return Padding::undefined;
    }
    if (name == "op_Equality" || name == "op_Inequality" || name.ends_with("All") || name.ends_with("Any"))
        return Padding::repeated;
    // Adding zeros would change the sum of negative zeros.
    const bool is_sum = (name == "Sum" || name == "Dot") && !ir::is_float(v.lane);
    if (is_sum || name == "ExtractMostSignificantBits" || name.starts_with("Shuffle")) return Padding::zeros;
    return std::nullopt;
}

Value join(VectorCall& v, Value lower, Value upper) {
    constexpr uint32_t zip1 = neon::table::zip1.if_signed.word | neon::size_field(Lane::i64) | neon::q_bit;
    return ir::arm::emit(v.e, {zip1}, {{lower, upper}});
}

Value upper_half(VectorCall& v, Value vector) { return neon::duplicate(v.e, vector, Lane::i64, 1); }

bool narrow(VectorCall& v) {
    const Value both = join(v, v[0], v[1]);
    return v.give(v.narrow(both, both));
}

constexpr VectorMethod methods[] = {
    {"GetLower", "v", [](VectorCall& v) { return v.give(v[0]); }},
    {"GetUpper", "v", [](VectorCall& v) { return v.give(upper_half(v, v[0])); }},
    {"WithLower", "vv", [](VectorCall& v) { return v.give(join(v, v[1], upper_half(v, v[0]))); }},
    {"WithUpper", "vv", [](VectorCall& v) { return v.give(join(v, v[0], v[1])); }},
    {"Create", "v", [](VectorCall& v) { return v.give(neon::duplicate(v.e, v[0], Lane::i64, 0)); }},
    {"Create", "vv", [](VectorCall& v) { return v.give(join(v, v[0], v[1])); }},
    {"ToVector128", "v", [](VectorCall& v) { return v.give(join(v, v[0], v.splat(0))); }},
    {"ToVector128Unsafe", "v", [](VectorCall& v) { return v.give(v[0]); }},
    {"WidenUpper", "v", [](VectorCall& v) { return v.give(upper_half(v, v.widen(v[0], 0))); }},
    {"Narrow", "vv", narrow},
};

bool create_from_lanes(VectorCall& v) {
    const size_t count = v.count() / 2;
    if (v.shape().size() != count || v.shape().find_first_not_of('s') != std::string_view::npos) return false;
    const std::span<Value> scalars = v.e.arena().array<Value>(count);
    for (size_t i = 0; i < count; ++i) scalars[i] = v[i];
    return v.give(v.from_scalars(scalars));
}

}  // namespace

bool expand_vector64(VectorCall& v) {
    const std::string_view name = v.call.method->name();
    if (const std::optional<Padding> padding = padding_for(v, name)) {
        v.padding = *padding;
        return expand_portable_vector(v);
    }
    return v.has_vectors() && (expand_from(methods, v) || (name == "Create" && create_from_lanes(v)));
}

}  // namespace kiln::importer
