#pragma once

#include "ir/builder.hpp"
#include "ir/vector_ops.hpp"

namespace kiln::ir {

/// Appends an `Op::vector` as it is.
Value emit_vector(Builder& builder, VectorOpcode opcode, Type result, std::span<const Value> operands, uint8_t aux);

inline bool is_vector_op(const Inst& inst, VectorOp op) {
    return inst.op == Op::vector && VectorOpcode(inst.imm).op() == op;
}

inline bool is_vector_op(const Inst& inst, VectorOp op, Lane lane) {
    return inst.op == Op::vector && VectorOpcode(inst.imm) == VectorOpcode(op, lane);
}

/// Builds vector arithmetic of one width and one kind of lane. It offers each operation for all lanes, and composes
/// those that vector_ops.hpp lacks from those that it has. Scalars have the type that a load of the lane gives.
class VectorBuilder {
public:
    VectorBuilder(Builder& builder, Type vector_type, Lane lane_kind)
        : build(builder), type(vector_type), lane(lane_kind) {}

    VectorBuilder with(Lane other) const { return {build, type, other}; }
    VectorBuilder with(Type other) const { return {build, other, lane}; }
    uint32_t bytes() const { return size_of(access_of(type)); }
    uint32_t count() const { return bytes() / size_of(lane); }
    Type scalar_type() const { return type_of(access_of(lane)); }

    /// One operation of vector_ops.hpp, on this builder's lane.
    Value emit(VectorOp op, Type result, std::initializer_list<Value> operands, uint8_t aux = 0) const {
        return emit_vector(build, {op, lane}, result, std::span(operands.begin(), operands.size()), aux);
    }
    Value emit(VectorOp op, std::initializer_list<Value> operands, uint8_t aux = 0) const {
        return emit(op, type, operands, aux);
    }

    // Lanes

    /// A constant with the low part of `bits` in every lane.
    Value splat(uint64_t bits) const;
    /// A constant of 0, 1, 2 and so on.
    Value indices() const;
    Value broadcast(Value scalar) const;
    /// The scalar in lane 0. The other lanes are zero if `zeros`, and otherwise undefined.
    Value from_scalar(Value scalar, bool zeros = true) const;
    Value from_scalars(std::span<const Value> scalars) const;
    Value extract(Value vector, uint32_t index) const;
    Value insert(Value vector, uint32_t index, Value scalar) const;
    /// Truncates a vector to this builder's width, or pads it with zeros.
    Value resize(Value vector) const;
    /// Half 0 or 1 of a v256.
    Value half(Value vector, uint8_t which) const;
    Value join(Value lower, Value upper) const;

    // Arithmetic

    /// `add`, `sub`, `mul`, `bit_and`, `bit_or` or `bit_xor`; on floats also `div`.
    Value binary(Op op, Value a, Value b) const;
    /// `neg`, `abs` or `bit_not`; on floats also `sqrt`.
    Value unary(Op op, Value a) const;
    /// `shl`, `shr` or `sar`, by an i32 taken modulo the width of a lane.
    Value shift(Op op, Value a, Value count) const;
    Value and_not(Value a, Value removed) const;
    /// On floats these are `a < b ? a : b` and `a > b ? a : b`.
    Value min(Value a, Value b) const { return min_or_max(false, a, b); }
    Value max(Value a, Value b) const { return min_or_max(true, a, b); }
    Value fma(Value a, Value b, Value c) const { return emit(VectorOp::fma, {a, b, c}); }
    Value round(Value a, Rounding mode) const { return emit(VectorOp::round, {a}, static_cast<uint8_t>(mode)); }
    /// Floats are added in pairs of neighbours, then pairs of those.
    Value sum(Value a) const;

    // Masks

    /// `eq`, `ne`, `lt`, `le`, `gt` or `ge`; the lane says whether they are signed.
    Value compare(Condition condition, Value a, Value b) const;
    /// Selects each bit separately.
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

    // These depend on what the target's instructions do out of range, so it defines them: see its sequences.cpp.

    /// The lanes that `indices` name, or zero where they are out of range.
    Value shuffle(Value vector, Value indices) const;
    /// From f32 lanes, toward zero and saturating; NaN gives 0.
    Value to_int32_saturating(Value a) const;

    Builder& build;
    Type type;
    Lane lane;

private:
    /// Whether the target has `op` for lanes of this size.
    bool has(VectorOp op) const { return has_lane(op, VectorOpcode(op, lane).lane()); }
    Value multiply(Value a, Value b) const;
    Value shift_right_signed(Value a, Value count) const;
    Value min_or_max(bool is_max, Value a, Value b) const;
    Value greater(Value a, Value b) const;
    /// Whether every lane is known to be all ones or all zeros. Only x86 needs it, and defines it, as it has
    /// comparisons of its own.
    bool is_mask(Value vector) const;
};

/// Of an `Op::vector_constant`; null for any other value.
inline const uint8_t* constant_bytes(const Function& function, Value vector) {
    const Inst& inst = function[vector];
    return inst.op == Op::vector_constant ? reinterpret_cast<const uint8_t*>(inst.imm) : nullptr;
}

}  // namespace kiln::ir
