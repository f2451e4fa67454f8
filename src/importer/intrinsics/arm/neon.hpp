#pragma once

// What the expansions of `System.Runtime.Intrinsics.Arm` share. Every vector here is a v128, of which a `Vector64` is
// the low half.

#include <functional>
#include <span>

#include "importer/intrinsics/vector_call.hpp"
#include "ir/arm/instruction.hpp"

namespace kiln::importer::neon {

/// Bits that many encodings share.
inline constexpr uint32_t q_bit = 1U << 30, u_bit = 1U << 29;

constexpr uint32_t size_field(Lane lane) { return static_cast<uint32_t>(ir::log2_size(lane)) << 22; }

/// Of a vector, or of a tuple of them.
Lane lane_in(Type* type);
/// 8 or 16: the size of a vector, or of each in a tuple.
uint32_t width_in(Type* type);
inline uint32_t lane_count(Type* type) { return width_in(type) / ir::size_of(lane_in(type)); }
inline VectorBuilder builder(VectorCall& v, Lane lane) { return {v.e, ir::Type::v128, lane}; }

/// The vectors of the arguments from `first` up to `end`, each of which is one or a tuple of them.
std::span<Value> vectors_of(VectorCall& v, size_t first, size_t end);
/// Sets a result that is a vector or a tuple of them.
bool give_vectors(VectorCall& v, std::span<const Value> vectors);

/// Lane `index` in every lane.
Value duplicate(Emitter& e, Value vector, Lane lane, uint32_t index);
/// `tbl`, or `tbx` if there is a `fallback` for indices past the table. `q` is `q_bit` or 0.
Value look_up(Emitter& e, uint32_t q, Value table, Value indices, Value fallback = ir::no_value);

/// An argument that the instruction holds in its encoding, and its valid values.
struct Immediate {
    size_t argument;
    uint32_t lowest;
    uint32_t count;
};

inline Immediate lane_index(size_t argument, Type* vector) { return {argument, 0, lane_count(vector)}; }

/// Calls `expand` with the values of one or two immediates, or throws `ArgumentOutOfRangeException`. If they are not
/// constants, this calls the method itself, whose body is then a switch with a case for each value.
bool with_immediates(VectorCall& v, Immediate first, Immediate second,
                     const std::function<void(uint32_t, uint32_t)>& expand);
bool with_immediate(VectorCall& v, Immediate only, const std::function<void(uint32_t)>& expand);

/// The methods that are one instruction on registers, with or without a lane duplicated first.
bool expand_instruction(VectorCall& v);
/// Those that move lanes or look them up.
bool expand_lanes(VectorCall& v);
bool expand_memory(VectorCall& v);
/// Those with no vector in their signatures.
bool expand_scalar(VectorCall& v);

}  // namespace kiln::importer::neon
