#pragma once

#include "ir/builder.hpp"
#include "ir/vector_ops.hpp"

namespace kiln::ir {

enum class Lane : uint8_t { i8, u8, i16, u16, i32, u32, i64, u64, f32, f64 };

constexpr bool is_float(Lane lane) { return lane >= Lane::f32; }
constexpr bool is_signed(Lane lane) { return !is_float(lane) && static_cast<size_t>(lane) % 2 == 0; }
constexpr size_t log2_size(Lane lane) {
    return lane == Lane::f32 ? 2 : lane == Lane::f64 ? 3 : static_cast<size_t>(lane) / 2;
}
constexpr uint32_t size_of(Lane lane) { return 1U << log2_size(lane); }

constexpr Lane integer_lane(size_t log2_of_size, bool has_sign) {
    return static_cast<Lane>(log2_of_size * 2 + (has_sign ? 0 : 1));
}

constexpr Access access_of(Lane lane) {
    using enum Access;
    constexpr Access accesses[] = {i8, u8, i16, u16, i32, i32, i64, i64, f32, f64};
    return accesses[static_cast<size_t>(lane)];
}

/// Vector arithmetic of one width and one kind of lane, in terms that hold on any processor. Scalars are of the type
/// that a load of the lane gives, and masks have all or none of each lane's bits.
class VectorBuilder {
public:
    VectorBuilder(Builder& builder, Type vector_type, Lane lane_kind)
        : build(builder), type(vector_type), lane(lane_kind) {}

    VectorBuilder with(Lane other) const { return {build, type, other}; }
    VectorBuilder with(Type other) const { return {build, other, lane}; }
    uint32_t bytes() const { return size_of(access_of(type)); }
    uint32_t count() const { return bytes() / size_of(lane); }
    Type scalar_type() const { return type_of(access_of(lane)); }

    /// One operation of the table.
    Value emit(VectorOp op, Type result, std::span<const Value> operands, uint8_t immediate = 0) const;
    Value emit(VectorOp op, std::initializer_list<Value> operands, uint8_t immediate = 0) const {
        return emit(op, type, std::span(operands.begin(), operands.size()), immediate);
    }
    Value emit(VectorOp op, Type result, std::initializer_list<Value> operands, uint8_t immediate = 0) const {
        return emit(op, result, std::span(operands.begin(), operands.size()), immediate);
    }

    // Lanes

    /// A constant with the low part of `bits` in every lane.
    Value splat(uint64_t bits) const;
    /// A constant of 0, 1, 2 and so on.
    Value indices() const;
    Value broadcast(Value scalar) const;
    /// With zeros, or else anything, in the other lanes.
    Value from_scalar(Value scalar, bool zeros = true) const;
    Value from_scalars(std::span<const Value> scalars) const;
    Value extract(Value vector, uint32_t index) const;
    Value insert(Value vector, uint32_t index, Value scalar) const;
    /// The low part of a vector, or it and zeros.
    Value resize(Value vector) const;
    /// Half 0 or 1 of a v256.
    Value half(Value vector, uint8_t which) const;
    Value join(Value lower, Value upper) const;
    /// The lanes that `indices` name, or zero where they are out of range.
    Value shuffle(Value vector, Value indices) const;

    // Arithmetic

    /// `add`, `sub`, `mul`, `bit_and`, `bit_or` or `bit_xor`; on floats also `div`.
    Value binary(Op op, Value a, Value b) const;
    /// `neg`, `abs` or `bit_not`; on floats also `sqrt`.
    Value unary(Op op, Value a) const;
    /// `shl`, `shr` or `sar`, by an i32 taken modulo the width of a lane.
    Value shift(Op op, Value a, Value count) const;
    Value and_not(Value a, Value removed) const;
    /// On floats these are `a < b ? a : b` and `a > b ? a : b`.
    Value min(Value a, Value b) const { return extreme(false, a, b); }
    Value max(Value a, Value b) const { return extreme(true, a, b); }
    Value fma(Value a, Value b, Value c) const { return emit(for_reals(VectorOp::fmadd213ps), {a, b, c}); }
    Value round(Value a, Rounding mode) const;
    /// Floats are added in pairs of neighbours, then pairs of those.
    Value sum(Value a) const;

    // Masks

    /// `eq`, `ne`, `lt`, `le`, `gt` or `ge`; the lane says whether they are signed.
    Value compare(Condition condition, Value a, Value b) const;
    /// Bit by bit.
    Value select(Value mask, Value if_set, Value if_clear) const;
    /// An i32 with the top bit of each lane.
    Value sign_bits(Value a) const;
    /// An i32, 1 if no bit is set.
    Value is_zero(Value a) const;

    // Conversions

    /// Half 0 or 1 of the lanes, each made twice as wide.
    Value widen(Value a, uint8_t which) const;
    /// The lanes of both, each cut (or rounded) to half its width.
    Value narrow(Value lower, Value upper) const;

    /// Of the operation on the narrowest lanes.
    VectorOp for_integers(VectorOp first) const { return first + log2_size(lane); }
    VectorOp for_reals(VectorOp first) const { return first + (lane == Lane::f64); }

    Builder& build;
    Type type;
    Lane lane;

private:
    const uint8_t* constant_bytes(Value vector) const;
    Value multiply(Value a, Value b) const;
    Value shift_right_signed(Value a, Value count) const;
    Value extreme(bool greatest, Value a, Value b) const;
    Value greater(Value a, Value b) const;
    Value shuffle_bytes(Value vector, Value indices) const;
    Value shuffle_by_constant(Value vector, const uint8_t* indices) const;
};

}  // namespace kiln::ir
