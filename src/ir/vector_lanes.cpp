// The part of VectorBuilder that makes vectors and moves their lanes.

#include <algorithm>
#include <bit>

#include "ir/vector_builder.hpp"

namespace kiln::ir {

using V = VectorOp;

namespace {

constexpr uint32_t most_bytes = size_of(Access::v256);

}  // namespace

Value VectorBuilder::emit(VectorOp op, Type result, std::span<const Value> operands, uint8_t immediate) const {
    Inst inst{.op = Op::vector, .type = result, .aux = immediate, .imm = static_cast<int64_t>(op)};
    build.function.set_operands(inst, operands);
    return build.append(inst);
}

const uint8_t* VectorBuilder::constant_bytes(Value vector) const {
    const Inst& inst = build.function[vector];
    return inst.op == Op::vector_constant ? reinterpret_cast<const uint8_t*>(inst.imm) : nullptr;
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
    if (lane == Lane::f64 && type == Type::v128) return emit(V::movddup, {scalar});
    if (is_float(lane)) return emit(for_reals(V::broadcastss), {scalar});
    return emit(for_integers(V::pbroadcastb), {with(Type::v128).from_scalar(scalar, false)});
}

Value VectorBuilder::from_scalar(Value scalar, bool zeros) const {
    VectorBuilder narrow = with(Type::v128);
    if (build.function.is_constant(scalar)) {
        uint8_t data[most_bytes] = {};
        std::memcpy(data, &build.function[scalar].imm, size_of(lane));
        return build.function.vector_constant(type, data);
    }
    if (is_float(lane)) return zeros ? resize(narrow.insert(narrow.splat(0), 0, scalar)) : emit(V::widen, {scalar});
    if (zeros && size_of(lane) < 4) scalar = build.unary(size_of(lane) == 1 ? Op::zext8 : Op::zext16, scalar);
    return resize(narrow.emit(size_of(lane) == 8 ? V::movq : V::movd, {scalar}));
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
        return emit(V::low_part, scalar_type(), {index == 0 ? vector : emit(for_reals(V::permilps), {vector}, which)});
    }
    if (index == 0 && size_of(lane) >= 4) return emit(size_of(lane) == 8 ? V::movq : V::movd, scalar_type(), {vector});
    Value scalar = emit(for_integers(V::pextrb), scalar_type(), {vector}, which);
    return lane == Lane::i8    ? build.unary(Op::sext8, scalar)
           : lane == Lane::i16 ? build.unary(Op::sext16, scalar)
                               : scalar;
}

Value VectorBuilder::insert(Value vector, uint32_t index, Value scalar) const {
    if (type == Type::v256) {
        uint32_t per_half = count() / 2;
        uint8_t which = index >= per_half;
        return emit(V::inserti128, {vector, with(Type::v128).insert(half(vector, which), index % per_half, scalar)},
                    which);
    }
    if (lane == Lane::f32) return emit(V::insertps, {vector, scalar}, static_cast<uint8_t>(index << 4));
    if (lane == Lane::f64) {
        Value other = emit(V::widen, {scalar});
        return index == 0 ? emit(V::blendpd, {vector, other}, 1) : emit(V::unpcklpd, {vector, other});
    }
    return emit(for_integers(V::pinsrb), {vector, scalar}, static_cast<uint8_t>(index));
}

Value VectorBuilder::resize(Value vector) const {
    if (build.type_of(vector) == type) return vector;
    if (const uint8_t* known = constant_bytes(vector)) {
        uint8_t data[most_bytes] = {};
        std::memcpy(data, known, size_of(Access::v128));
        return build.function.vector_constant(type, data);
    }
    return emit(type == Type::v128 ? V::low_part : V::movaps, {vector});
}

Value VectorBuilder::half(Value vector, uint8_t which) const {
    return which == 0 ? with(Type::v128).resize(vector) : emit(V::extracti128, Type::v128, {vector}, 1);
}

Value VectorBuilder::join(Value lower, Value upper) const {
    if (constant_bytes(lower) == nullptr || constant_bytes(upper) == nullptr) {
        return emit(V::inserti128, {emit(V::widen, {lower}), upper}, 1);
    }
    uint8_t data[most_bytes];
    std::memcpy(data, constant_bytes(lower), most_bytes / 2);
    std::memcpy(data + most_bytes / 2, constant_bytes(upper), most_bytes / 2);
    return build.function.vector_constant(type, data);
}

/// `pshufb` stays within each half, and gives zero for an index with its top bit set.
Value VectorBuilder::shuffle_bytes(Value vector, Value indices) const {
    VectorBuilder bytes = with(Lane::u8);
    auto from_half = [&](Value source, Value which) {
        return emit(V::pshufb, {source, emit(V::paddusb, {which, bytes.splat(0x70)})});
    };
    if (type == Type::v128) return from_half(vector, indices);
    Value lower = from_half(emit(V::permq, {vector}, 0x44), indices);
    Value upper = from_half(emit(V::permq, {vector}, 0xEE), emit(V::pxor, {indices, bytes.splat(0x10)}));
    return emit(V::por, {lower, upper});
}

Value VectorBuilder::shuffle_by_constant(Value vector, const uint8_t* indices) const {
    uint8_t sources[most_bytes] = {};
    bool has_zeros = false;
    bool crosses_halves = false;
    for (uint32_t byte = 0; byte < bytes(); ++byte) {
        uint64_t index = 0;
        std::memcpy(&index, indices + byte / size_of(lane) * size_of(lane), size_of(lane));
        has_zeros |= index >= count();
        sources[byte] = index < count() ? static_cast<uint8_t>(index * size_of(lane) + byte % size_of(lane)) : 0x80;
        crosses_halves |= index < count() && (sources[byte] ^ byte) >= 16;
    }
    if (size_of(lane) >= 4 && !has_zeros) {
        uint32_t words[most_bytes / 4] = {};
        for (uint32_t i = 0; i < bytes() / 4; ++i) words[i] = sources[i * 4] / 4;
        if (type == Type::v256) return emit(V::permd, {build.function.vector_constant(type, words), vector});
        return emit(V::pshufd, {vector},
                    static_cast<uint8_t>(words[0] | words[1] << 2 | words[2] << 4 | words[3] << 6));
    }
    Value control = build.function.vector_constant(type, sources);
    return crosses_halves ? shuffle_bytes(vector, control) : emit(V::pshufb, {vector, control});
}

Value VectorBuilder::shuffle(Value vector, Value indices) const {
    if (const uint8_t* known = constant_bytes(indices)) return shuffle_by_constant(vector, known);
    if (size_of(lane) == 1) return shuffle_bytes(vector, indices);
    VectorBuilder numbers = with(integer_lane(log2_size(lane), false));
    Value in_range = numbers.compare(Condition::le, indices, numbers.splat(count() - 1));
    if (size_of(lane) == 2) {
        Value pairs = emit(V::paddw, {emit(V::pmullw, {indices, numbers.splat(0x0202)}), numbers.splat(0x0100)});
        return emit(V::pand, {shuffle_bytes(vector, pairs), in_range});
    }
    if (size_of(lane) == 8) {
        Value doubled = emit(V::pshufd, {emit(V::paddd, {indices, indices})}, 0xA0);
        indices = emit(V::paddd, {doubled, numbers.splat(uint64_t{1} << 32)});
    }
    Value moved = type == Type::v128 ? emit(V::permilps, {vector, indices}) : emit(V::permd, {indices, vector});
    return emit(V::pand, {moved, in_range});
}

Value VectorBuilder::widen(Value a, uint8_t which) const {
    constexpr size_t to_next_width[] = {0, 3, 5, 0};
    V op = lane == Lane::f32 ? V::cvtps2pd
                             : (is_signed(lane) ? V::pmovsxbw : V::pmovzxbw) + to_next_width[log2_size(lane)];
    if (type == Type::v256) return emit(op, {half(a, which)});
    return emit(op, {which == 0 ? a : emit(V::pshufd, {a}, 0xEE)});
}

Value VectorBuilder::narrow(Value lower, Value upper) const {
    if (lane == Lane::f64) {
        Value first = emit(V::cvtpd2ps, Type::v128, {lower});
        Value second = emit(V::cvtpd2ps, Type::v128, {upper});
        return type == Type::v256 ? join(first, second) : emit(V::unpcklpd, {first, second});
    }
    Value packed = no_value;
    if (size_of(lane) == 8) {
        packed = emit(V::shufps, {lower, upper}, 0x88);
    } else {
        Value kept = splat(size_of(lane) == 2 ? UINT8_MAX : UINT16_MAX);
        lower = emit(V::pand, {lower, kept});
        packed = emit(size_of(lane) == 2 ? V::packuswb : V::packusdw, {lower, emit(V::pand, {upper, kept})});
    }
    return type == Type::v256 ? emit(V::permq, {packed}, 0xD8) : packed;
}

}  // namespace kiln::ir
