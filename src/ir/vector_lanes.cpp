// VectorBuilder's constants, lane moves and conversions.

#include <algorithm>
#include <bit>

#include "ir/vector_builder.hpp"

namespace kiln::ir {

using V = VectorOp;

namespace {

constexpr uint32_t most_bytes = size_of(Access::v256);

}  // namespace

Value emit_vector(Builder& builder, VectorOpcode opcode, Type result, std::span<const Value> operands, uint8_t aux) {
    Inst inst{.op = Op::vector, .type = result, .aux = aux, .imm = opcode.bits};
    builder.function.set_operands(inst, operands);
    return builder.append(inst);
}

Value VectorBuilder::splat(uint64_t bits) const {
    uint8_t data[most_bytes];
    for (uint32_t offset = 0; offset < most_bytes; offset += size_of(lane))
        std::memcpy(data + offset, &bits, size_of(lane));
    return build.function.vector_constant(type, data);
}

Value VectorBuilder::indices() const {
    Value scalars[most_bytes];
    for (uint32_t i = 0; i < count(); ++i) {
        scalars[i] = is_float(lane) ? build.real(scalar_type(), i) : build.integer(scalar_type(), i);
    }
    return from_scalars({scalars, count()});
}

Value VectorBuilder::broadcast(Value scalar) const {
    if (build.function.is_constant(scalar)) return splat(build.function[scalar].imm);
    return emit(V::broadcast, {is_float(lane) ? scalar : with(Type::v128).from_scalar(scalar, false)});
}

Value VectorBuilder::from_scalar(Value scalar, bool zeros) const {
    VectorBuilder narrow = with(Type::v128);
    if (build.function.is_constant(scalar)) {
        uint8_t data[most_bytes] = {};
        std::memcpy(data, &build.function[scalar].imm, size_of(lane));
        return build.function.vector_constant(type, data);
    }
    if (is_float(lane))
        return zeros ? resize(narrow.insert(narrow.splat(0), 0, scalar)) : emit(V::pad_undefined, {scalar});
    if (zeros && size_of(lane) < 4) scalar = build.unary(size_of(lane) == 1 ? Op::zext8 : Op::zext16, scalar);
    return resize(narrow.with(size_of(lane) == 8 ? Lane::i64 : Lane::i32).emit(V::from_scalar, {scalar}));
}

Value VectorBuilder::from_scalars(std::span<const Value> scalars) const {
    if (std::all_of(scalars.begin(), scalars.end(), [&](Value each) { return build.function.is_constant(each); })) {
        uint8_t data[most_bytes] = {};
        for (size_t i = 0; i < scalars.size(); ++i) {
            std::memcpy(data + i * size_of(lane), &build.function[scalars[i]].imm, size_of(lane));
        }
        return build.function.vector_constant(type, data);
    }
    if (type == Type::v256) {
        Value lower = with(Type::v128).from_scalars(scalars.first(count() / 2));
        return join(lower, with(Type::v128).from_scalars(scalars.subspan(count() / 2)));
    }
    Value vector = from_scalar(scalars[0], false);
    for (uint32_t i = 1; i < scalars.size(); ++i) vector = insert(vector, i, scalars[i]);
    return vector;
}

Value VectorBuilder::extract(Value vector, uint32_t index) const {
    if (type == Type::v256) {
        uint32_t per_half = count() / 2;
        return with(Type::v128).extract(half(vector, index >= per_half), index % per_half);
    }
    auto which = static_cast<uint8_t>(index);
    if (is_float(lane)) {
        // NEON has an instruction that puts one lane in all four, but none for most other orders.
        auto order = static_cast<uint8_t>(target.has_neon && lane == Lane::f32 ? which * 0b01'01'01'01 : which);
        return emit(V::low_part, scalar_type(), {index == 0 ? vector : emit(V::permute, {vector}, order)});
    }
    Value scalar = emit(V::extract, scalar_type(), {vector}, which);
    return lane == Lane::i8    ? build.unary(Op::sext8, scalar)
           : lane == Lane::i16 ? build.unary(Op::sext16, scalar)
                               : scalar;
}

Value VectorBuilder::insert(Value vector, uint32_t index, Value scalar) const {
    if (type == Type::v256) {
        uint32_t per_half = count() / 2;
        uint8_t which = index >= per_half;
        return emit(V::insert_half, {vector, with(Type::v128).insert(half(vector, which), index % per_half, scalar)},
                    which);
    }
    if (lane == Lane::f64) scalar = emit(V::pad_undefined, {scalar});
    return emit(V::insert, {vector, scalar}, static_cast<uint8_t>(index));
}

Value VectorBuilder::resize(Value vector) const {
    if (build.type_of(vector) == type) return vector;
    if (const uint8_t* known = constant_bytes(build.function, vector)) {
        uint8_t data[most_bytes] = {};
        std::memcpy(data, known, size_of(Access::v128));
        return build.function.vector_constant(type, data);
    }
    return emit(type == Type::v128 ? V::low_part : V::pad_with_zeros, {vector});
}

Value VectorBuilder::half(Value vector, uint8_t which) const {
    return which == 0 ? with(Type::v128).resize(vector) : emit(V::upper_half, Type::v128, {vector});
}

Value VectorBuilder::join(Value lower, Value upper) const {
    if (constant_bytes(build.function, lower) == nullptr || constant_bytes(build.function, upper) == nullptr) {
        return emit(V::insert_half, {emit(V::pad_undefined, {lower}), upper}, 1);
    }
    uint8_t data[most_bytes];
    std::memcpy(data, constant_bytes(build.function, lower), most_bytes / 2);
    std::memcpy(data + most_bytes / 2, constant_bytes(build.function, upper), most_bytes / 2);
    return build.function.vector_constant(type, data);
}

Value VectorBuilder::widen(Value a, uint8_t which) const {
    constexpr uint8_t upper_lanes_down = 0b11'10'11'10;
    if (type == Type::v256) {
        a = half(a, which);
    } else if (which != 0) {
        a = with(Lane::i32).emit(V::permute, {a}, upper_lanes_down);
    }
    return emit(V::widen, {a}, static_cast<uint8_t>(2 * size_of(lane)));
}

Value VectorBuilder::narrow(Value lower, Value upper) const {
    if (lane == Lane::f64) {
        Value first = emit(V::narrow, Type::v128, {lower});
        Value second = emit(V::narrow, Type::v128, {upper});
        return type == Type::v256 ? join(first, second) : emit(V::insert, {first, second}, 1);
    }
    Value packed = no_value;
    if (VectorBuilder halves = with(integer_lane(log2_size(lane) - 1, true)); halves.has(V::even_lanes)) {
        packed = halves.emit(V::even_lanes, {lower, upper});
    } else {
        Value kept = splat(size_of(lane) == 2 ? UINT8_MAX : UINT16_MAX);
        lower = emit(V::bit_and, {lower, kept});
        packed = emit(V::pack_unsigned, {lower, emit(V::bit_and, {upper, kept})});
    }
    // Each 128 bits were packed separately, which leaves the two middle quarters of a v256 exchanged.
    constexpr uint8_t swap_middle = 0b11'01'10'00;
    return type == Type::v256 ? with(Lane::i64).emit(V::permute, {packed}, swap_middle) : packed;
}

}  // namespace kiln::ir
