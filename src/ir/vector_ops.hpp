#pragma once

// The operations of `Op::vector`. Its `imm` is a `VectorOpcode`, and `aux` is a small argument of the operation.
//
// These operations work on typed lanes and mean the same on every processor, so each back end implements all of them,
// except those marked `neon`. `VectorBuilder` composes the rest of vector arithmetic from the ones that the target has.
// What only one processor can do is in its folder.

#include <cstdint>
#include <string_view>

#include "ir/ops.hpp"
#include "ir/target.hpp"

namespace kiln::ir {

enum class Lane : uint8_t { i8, u8, i16, u16, i32, u32, i64, u64, f32, f64 };
inline constexpr size_t lane_kinds = 10;

constexpr bool is_float(Lane lane) { return lane == Lane::f32 || lane == Lane::f64; }
constexpr bool is_signed(Lane lane) {
    return lane == Lane::i8 || lane == Lane::i16 || lane == Lane::i32 || lane == Lane::i64;
}

constexpr Access access_of(Lane lane) {
    using enum Access;
    constexpr Access accesses[] = {i8, u8, i16, u16, i32, i32, i64, i64, f32, f64};
    return accesses[static_cast<size_t>(lane)];
}

constexpr size_t log2_size(Lane lane) {
    constexpr uint8_t logarithms[] = {0, 0, 1, 1, 2, 2, 3, 3, 2, 3};
    return logarithms[static_cast<size_t>(lane)];
}
constexpr uint32_t size_of(Lane lane) { return 1U << log2_size(lane); }

constexpr Lane integer_lane(size_t log2_of_size, bool has_sign) {
    using enum Lane;
    constexpr Lane lanes[][2] = {{u8, i8}, {u16, i16}, {u32, i32}, {u64, i64}};
    return lanes[log2_of_size][has_sign ? 1 : 0];
}

/// Sets of lanes, with one bit for each. Where the sign makes no difference, an operation lists the signed lane only.
namespace lanes {

constexpr uint16_t of(Lane lane) { return static_cast<uint16_t>(1U << static_cast<unsigned>(lane)); }

inline constexpr uint16_t i8 = of(Lane::i8), u8 = of(Lane::u8), i16 = of(Lane::i16), u16 = of(Lane::u16);
inline constexpr uint16_t i32 = of(Lane::i32), u32 = of(Lane::u32), i64 = of(Lane::i64), u64 = of(Lane::u64);
inline constexpr uint16_t f32 = of(Lane::f32), f64 = of(Lane::f64);
inline constexpr uint16_t integers = i8 | i16 | i32 | i64;
inline constexpr uint16_t naturals = u8 | u16 | u32 | u64;
inline constexpr uint16_t floats = f32 | f64;
/// The operation ignores lanes.
inline constexpr uint16_t untyped = 0;
/// So does this, but the lane tells a processor with separate integer and float units which one to use.
inline constexpr uint16_t bitwise = i8 | f32;

/// These lanes if the target has NEON. Elsewhere a bit that is no lane's, which keeps the set apart from `untyped`.
constexpr uint16_t neon(uint16_t set) { return target.has_neon ? set : 1U << lane_kinds; }

}  // namespace lanes

// clang-format off
/// X(name, operand count, lanes). The operands are a, b and c, and all are as wide as the result unless a comment says
/// otherwise. A mask has all or none of the bits of each lane. Nothing may fold a result that is "up to the target".
#define KILN_VECTOR_OPS(X) \
    /* Lane by lane. Integers wrap. */ \
    X(add,            2, integers | floats) \
    X(sub,            2, integers | floats) \
    X(add_saturating, 2, i8 | u8 | i16 | u16) \
    X(sub_saturating, 2, i8 | u8 | i16 | u16) \
    X(mul,            2, i16 | i32 | floats | neon(i8)) \
    X(mul_low_halves, 2, u64)             /* the full product of the low 32 bits of each lane */ \
    X(div,            2, floats) \
    X(fma,            3, floats)          /* a * b + c, rounded once */ \
    X(abs,            1, i8 | i16 | i32 | neon(i64)) \
    X(sqrt,           1, floats) \
    X(round,          1, floats)          /* aux: Rounding */ \
    X(min,            2, i8 | u8 | i16 | u16 | i32 | u32 | floats)  /* a < b ? a : b */ \
    X(max,            2, i8 | u8 | i16 | u16 | i32 | u32 | floats)  /* a > b ? a : b */ \
    X(bit_and,        2, bitwise) \
    X(bit_or,         2, bitwise) \
    X(bit_xor,        2, bitwise) \
    X(not_and,        2, bitwise)         /* ~a & b */ \
    /* By aux, or on x86 by the low 64 bits of a v128 b if there is one. A count beyond the lane leaves no bit. */ \
    X(shl,     variadic, i16 | i32 | i64 | neon(i8)) \
    X(shr,     variadic, i16 | i32 | i64 | neon(i8)) \
    X(sar,     variadic, i16 | i32 | neon(i8 | i64)) \
    X(shift_lanes,    2, neon(integers | naturals))  /* left by the low byte of b's lane, or right if that is negative */ \
    X(sum,            1, neon(integers | floats))    /* in lane 0, with any bits above it; floats in pairs of neighbours */ \
    /* Masks. */ \
    X(equal,          2, integers) \
    X(greater,        2, integers | neon(naturals))  /* the lane gives the sign */ \
    X(greater_equal,  2, neon(integers | naturals)) \
    X(compare,        2, floats)          /* aux: Condition */ \
    X(select_by_sign, 3, i8 | i32 | i64)  /* the lane of b where that of c has its top bit set, else that of a */ \
    X(select_bits,    3, neon(i8))        /* the bit of b where that of a is set, else that of c */ \
    X(sign_bits,      1, i8 | i32 | i64 | neon(i16))  /* an i32 with the top bit of each lane */ \
    X(disjoint,       2, untyped)         /* an i32: 1 if a & b is all zeros, else 0 */ \
    /* Conversions. Each takes as many of the low lanes of a as fit the result; what is left of that is zero. */ \
    X(widen,          1, i8 | u8 | i16 | u16 | i32 | u32 | f32)  /* from this lane, to lanes of aux bytes */ \
    X(narrow,         1, f64)             /* to f32, in a v128 */ \
    X(from_int32,     1, floats)          /* to this lane */ \
    X(to_int32,       1, f32)             /* toward zero; NaN and values out of range are up to the target */ \
    /* Between scalars and lanes. */ \
    X(from_scalar,    1, i32 | i64)       /* a v128 with the scalar a in lane 0, and zeros */ \
    X(broadcast,      1, integers | floats)  /* lane 0 of a v128, or a scalar float, in every lane */ \
    X(extract,        1, integers)        /* lane aux of a v128, zero-extended */ \
    /* A v128 with lane aux (modulo their number) from the scalar b. A float may, and an f64 must, be in a v128. */ \
    X(insert,         2, integers | floats) \
    /* Between widths. */ \
    X(low_part,       1, untyped)         /* the low v128, f32 or f64 of a */ \
    X(pad_undefined,  1, untyped)         /* a float or a v128, with any bits above it */ \
    X(pad_with_zeros, 1, untyped)         /* a v128 as a v256 */ \
    X(upper_half,     1, untyped)         /* of a v256 */ \
    X(insert_half,    2, untyped)         /* a v256 with half aux replaced by b */ \
    /* Reorders each group of four lanes by the four 2-bit indices in aux; or f64 pairs, by one bit for each lane. */ \
    X(permute,        1, i32 | i64 | floats) \
    /* These treat each 128 bits separately. */ \
    X(shift_bytes,    1, untyped)         /* down by aux bytes, shifting in zeros */ \
    X(lookup_bytes,   2, untyped)         /* a[b]; 0 if b is 128 or more; from 16 to 127 it is up to the target */ \
    X(even_lanes,     2, i32 | neon(i8 | i16))  /* those of a, then those of b */ \
    X(pack_signed,    2, i16 | i32)       /* the lanes of a, then of b, saturated to signed ones of half the size */ \
    X(pack_unsigned,  2, i16 | i32)       /* the same, from signed lanes to unsigned ones */ \
    /* Not portable: the opcode has an `x86::Instruction` in place of a lane, and aux is its immediate byte. */ \
    X(x86,     variadic, untyped) \
    /* Likewise, with a row of the table of Arm instructions. */ \
    X(arm,     variadic, untyped)

enum class VectorOp : uint8_t {
#define KILN_VECTOR_OP(name, arity, lane_set) name,
    KILN_VECTOR_OPS(KILN_VECTOR_OP)
#undef KILN_VECTOR_OP
};

struct VectorOpInfo {
    std::string_view name;
    int8_t arity;
    uint16_t lanes;
};

namespace lanes {  // where the names of the sets are in scope
inline constexpr VectorOpInfo vector_op_table[] = {
#define KILN_VECTOR_OP(name, arity, lane_set) {#name, arity, lane_set},
    KILN_VECTOR_OPS(KILN_VECTOR_OP)
#undef KILN_VECTOR_OP
};
}  // namespace lanes
using lanes::vector_op_table;
// clang-format on

constexpr const VectorOpInfo& info(VectorOp op) { return vector_op_table[static_cast<size_t>(op)]; }

/// Whether the table lists `lane` for `op`. An untyped operation counts as having `i8`.
constexpr bool has_lane(VectorOp op, Lane lane) {
    return info(op).lanes == lanes::untyped ? lane == Lane::i8 : (info(op).lanes & lanes::of(lane)) != 0;
}

/// An operation and its lane, as `Inst::imm` holds them.
struct VectorOpcode {
    static constexpr unsigned op_bits = 6;
    static_assert(std::size(vector_op_table) <= 1 << op_bits);

    constexpr explicit VectorOpcode(int64_t imm) : bits(static_cast<uint16_t>(imm)) {}
    constexpr VectorOpcode(VectorOp op, unsigned detail)
        : VectorOpcode(static_cast<unsigned>(op) | detail << op_bits) {}

    /// A lane that `op` does not tell apart from a listed one becomes that, so that equal operations have equal
    /// opcodes.
    constexpr VectorOpcode(VectorOp op, Lane lane) : VectorOpcode(op, static_cast<unsigned>(canonical(op, lane))) {}

    constexpr VectorOp op() const { return static_cast<VectorOp>(bits & ((1 << op_bits) - 1)); }
    constexpr unsigned detail() const { return bits >> op_bits; }
    constexpr Lane lane() const { return static_cast<Lane>(detail()); }
    constexpr bool operator==(const VectorOpcode&) const = default;

    uint16_t bits;

private:
    static constexpr Lane canonical(VectorOp op, Lane lane) {
        if (info(op).lanes == lanes::untyped) return Lane::i8;
        if (info(op).lanes == lanes::bitwise) return is_float(lane) ? Lane::f32 : Lane::i8;
        return has_lane(op, lane) ? lane : integer_lane(log2_size(lane), true);
    }
};

}  // namespace kiln::ir
