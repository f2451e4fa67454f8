// The members of VectorBuilder that each target defines, for x86.

#if !defined(__aarch64__)

#include "ir/x86/mapping.hpp"

namespace kiln::ir {

namespace {

using I = x86::Instruction;
using V = VectorOp;

constexpr uint32_t most_bytes = size_of(Access::v256);

/// `pshufb` stays within each half, takes the low four bits of an index, and gives zero if its top bit is set.
Value shuffle_bytes(const VectorBuilder& vectors, Value vector, Value indices) {
    VectorBuilder bytes = vectors.with(Lane::u8);
    auto from_half = [&](Value source, Value which) {
        return x86::emit(bytes, I::pshufb, {source, bytes.emit(V::add_saturating, {which, bytes.splat(0x70)})});
    };
    if (bytes.type == Type::v128) return from_half(vector, indices);
    Value lower = from_half(x86::emit(bytes, I::permq, {vector}, 0x44), indices);
    Value other_indices = bytes.emit(V::bit_xor, {indices, bytes.splat(0x10)});
    Value upper = from_half(x86::emit(bytes, I::permq, {vector}, 0xEE), other_indices);
    return bytes.emit(V::bit_or, {lower, upper});
}

Value shuffle_by_constant(const VectorBuilder& vectors, Value vector, const uint8_t* indices) {
    Function& function = vectors.build.function;
    uint32_t size = size_of(vectors.lane), count = vectors.count();
    uint8_t sources[most_bytes] = {};
    bool has_zeros = false;
    bool crosses_halves = false;
    for (uint32_t byte = 0; byte < vectors.bytes(); ++byte) {
        uint64_t index = 0;
        std::memcpy(&index, indices + byte / size * size, size);
        has_zeros |= index >= count;
        sources[byte] = index < count ? static_cast<uint8_t>(index * size + byte % size) : 0x80;
        crosses_halves |= index < count && (sources[byte] ^ byte) >= 16;
    }
    if (size >= 4 && !has_zeros) {
        uint32_t words[most_bytes / 4] = {};
        for (uint32_t i = 0; i < vectors.bytes() / 4; ++i) words[i] = sources[i * 4] / 4;
        if (vectors.type == Type::v256) {
            return x86::emit(vectors, I::permd, {function.vector_constant(vectors.type, words), vector});
        }
        auto order = static_cast<uint8_t>(words[0] | words[1] << 2 | words[2] << 4 | words[3] << 6);
        return vectors.with(Lane::i32).emit(V::permute, {vector}, order);
    }
    Value control = function.vector_constant(vectors.type, sources);
    return crosses_halves ? shuffle_bytes(vectors, vector, control) : x86::emit(vectors, I::pshufb, {vector, control});
}

}  // namespace

Value VectorBuilder::shuffle(Value vector, Value indices) const {
    if (const uint8_t* known = constant_bytes(build.function, indices))
        return shuffle_by_constant(*this, vector, known);
    if (size_of(lane) == 1) return shuffle_bytes(*this, vector, indices);
    VectorBuilder numbers = with(integer_lane(log2_size(lane), false));
    Value in_range = numbers.compare(Condition::le, indices, numbers.splat(count() - 1));
    if (size_of(lane) == 2) {
        Value pairs = emit(V::add, {emit(V::mul, {indices, numbers.splat(0x0202)}), numbers.splat(0x0100)});
        return numbers.emit(V::bit_and, {shuffle_bytes(*this, vector, pairs), in_range});
    }
    if (size_of(lane) == 8) {
        VectorBuilder halves = with(Lane::i32);
        Value doubled = halves.emit(V::permute, {halves.emit(V::add, {indices, indices})}, 0xA0);
        indices = halves.emit(V::add, {doubled, numbers.splat(uint64_t{1} << 32)});
    }
    Value moved = type == Type::v128 ? x86::emit(*this, I::permilps, {vector, indices})
                                     : x86::emit(*this, I::permd, {indices, vector});
    return numbers.emit(V::bit_and, {moved, in_range});
}

/// `cvttps2dq` gives INT32_MIN for NaN and for whatever is out of range.
Value VectorBuilder::to_int32_saturating(Value a) const {
    Value too_large = compare(Condition::ge, a, broadcast(build.real(Type::f32, 0x1p31)));
    Value number = binary(Op::bit_and, a, compare(Condition::eq, a, a));
    return with(Lane::i32).emit(V::bit_xor, {x86::emit(*this, I::cvttps2dq, {number}), too_large});
}

bool VectorBuilder::is_mask(Value vector) const {
    if (build.function[vector].op != Op::vector) return false;
    VectorOpcode opcode(build.function[vector].imm);
    return opcode.op() == V::equal || opcode.op() == V::greater || opcode.op() == V::compare ||
           opcode == x86::opcode_of(I::cmpps) || opcode == x86::opcode_of(I::cmppd);
}

}  // namespace kiln::ir

#endif
