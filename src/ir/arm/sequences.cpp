// The members of VectorBuilder that each target defines, for AArch64.

#if defined(__aarch64__)

#include <cstring>

#include "ir/vector_builder.hpp"

namespace kiln::ir {

namespace {

using V = VectorOp;

constexpr uint32_t vector_bytes = target.vector_bytes;

/// `tbl` gives zero for every index from 16 up.
Value shuffle_by_constant(const VectorBuilder& vectors, Value vector, const uint8_t* indices) {
    const uint32_t size = size_of(vectors.lane);
    uint8_t sources[size_of(Access::v256)] = {};
    bool has_zeros = false;
    for (uint32_t byte = 0; byte < vector_bytes; ++byte) {
        uint64_t index = 0;
        std::memcpy(&index, indices + byte / size * size, size);
        has_zeros |= index >= vectors.count();
        sources[byte] = index < vectors.count() ? static_cast<uint8_t>(index * size + byte % size) : UINT8_MAX;
    }
    if (size >= 4 && !has_zeros) {
        auto order = static_cast<uint8_t>(sources[0] / 4 | sources[4] | sources[8] << 2 | sources[12] << 4);
        return vectors.with(Lane::i32).emit(V::permute, {vector}, order);
    }
    return vectors.emit(V::lookup_bytes, {vector, vectors.build.function.vector_constant(vectors.type, sources)});
}

}  // namespace

Value VectorBuilder::shuffle(Value vector, Value indices) const {
    if (const uint8_t* known = constant_bytes(build.function, indices)) {
        return shuffle_by_constant(*this, vector, known);
    }
    if (size_of(lane) == 1) return emit(V::lookup_bytes, {vector, indices});
    // An index that is out of range becomes the first such, and then each names the bytes of its lane.
    const VectorBuilder numbers = with(integer_lane(log2_size(lane), false));
    uint8_t low_bytes[size_of(Access::v256)] = {};
    for (uint32_t byte = 0; byte < vector_bytes; ++byte) low_bytes[byte] = byte - byte % size_of(lane);
    Value starts = numbers.emit(V::shl, {numbers.min(indices, numbers.splat(count()))}, log2_size(lane));
    starts = emit(V::lookup_bytes, {starts, build.function.vector_constant(type, low_bytes)});
    return emit(V::lookup_bytes, {vector, numbers.emit(V::bit_or, {starts, numbers.splat(0x0706'0504'0302'0100)})});
}

/// `fcvtzs` saturates by itself.
Value VectorBuilder::to_int32_saturating(Value a) const { return emit(V::to_int32, {a}); }

}  // namespace kiln::ir

#endif
