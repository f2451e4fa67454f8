#pragma once

// The operations of `Op::vector`: `imm` is the `VectorOp` and `aux` its immediate byte. Each is the AVX2 instruction of
// that name, as wide as the types of its operands and result say. Code that means no particular processor goes through
// `VectorBuilder` instead.

#include <cstdint>
#include <string_view>

namespace kiln::ir {

enum class VectorForm : uint8_t {
    unary,
    unary_immediate,
    binary,
    commutative,
    binary_immediate,
    insert_lane,  // the same, but its second operand cannot be in memory
    shift,        // by a second operand, or else by the immediate
    byte_shift,   // by the immediate
    blend,        // by a third operand
    multiply_add,
    sign_bits,   // gives an i32
    extract,     // the lane or half that the immediate names
    test,        // gives an i32, 0 or 1; the immediate is a `VectorTest`
    to_integer,  // from the lowest lane
    transfer,    // between an integer and the lowest lane
    // The names of these lack a "v".
    integers,  // of two integers
    checksum,  // the immediate is the size of the second operand
    // These are no instruction.
    narrowing,
    widening,
};

enum class VectorTest : uint8_t { none_in_common, first_covers_second, neither };

// clang-format off
#define KILN_REALS(X, form, name) X(form, name##ps) X(form, name##pd)
#define KILN_SCALARS(X, form, name) X(form, name##ss) X(form, name##sd)
#define KILN_BW(X, form, name) X(form, name##b) X(form, name##w)
#define KILN_BWD(X, form, name) KILN_BW(X, form, name) X(form, name##d)
#define KILN_BWDQ(X, form, name) KILN_BWD(X, form, name) X(form, name##q)
#define KILN_EXTENSIONS(X, name) \
    X(unary, name##bw) X(unary, name##bd) X(unary, name##bq) X(unary, name##wd) X(unary, name##wq) X(unary, name##dq)

/// X(form, name). Operations that differ only in their lanes follow each other, narrowest first.
#define KILN_VECTOR_OPS(X) \
    X(narrowing, low_part)  /* of a vector: a shorter one, or its lowest float */ \
    X(widening, widen)      /* a float or a shorter vector to a vector, with anything in the rest */ \
    X(unary, movaps)        /* a v128 to a v256, with zeros in the rest */ \
    X(transfer, movd) X(transfer, movq) \
    /* Integer lanes. */ \
    KILN_BWDQ(X, commutative, padd) KILN_BWDQ(X, binary, psub) \
    KILN_BW(X, commutative, padds) KILN_BW(X, commutative, paddus) KILN_BW(X, binary, psubs) KILN_BW(X, binary, psubus) \
    KILN_BWD(X, commutative, pmins) KILN_BWD(X, commutative, pminu) \
    KILN_BWD(X, commutative, pmaxs) KILN_BWD(X, commutative, pmaxu) \
    KILN_BWDQ(X, commutative, pcmpeq) KILN_BWDQ(X, binary, pcmpgt) \
    KILN_BWD(X, unary, pabs) KILN_BWD(X, binary, psign) KILN_BW(X, commutative, pavg) \
    X(commutative, pmullw) X(commutative, pmulld) X(commutative, pmulhw) X(commutative, pmulhuw) \
    X(commutative, pmulhrsw) X(commutative, pmuldq) X(commutative, pmuludq) \
    X(commutative, pmaddwd) X(binary, pmaddubsw) X(commutative, psadbw) X(binary_immediate, mpsadbw) \
    X(binary, phaddw) X(binary, phaddd) X(binary, phaddsw) X(binary, phsubw) X(binary, phsubd) X(binary, phsubsw) \
    X(unary, phminposuw) \
    X(commutative, pand) X(commutative, por) X(commutative, pxor) X(binary, pandn) \
    X(shift, psllw) X(shift, pslld) X(shift, psllq) X(shift, psrlw) X(shift, psrld) X(shift, psrlq) \
    X(shift, psraw) X(shift, psrad) \
    X(binary, psllvd) X(binary, psllvq) X(binary, psrlvd) X(binary, psrlvq) X(binary, psravd) \
    X(binary, packsswb) X(binary, packssdw) X(binary, packuswb) X(binary, packusdw) \
    KILN_EXTENSIONS(X, pmovsx) KILN_EXTENSIONS(X, pmovzx) \
    /* Float lanes. */ \
    KILN_REALS(X, commutative, add) KILN_REALS(X, binary, sub) KILN_REALS(X, commutative, mul) \
    KILN_REALS(X, binary, div) KILN_REALS(X, binary, min) KILN_REALS(X, binary, max) KILN_REALS(X, unary, sqrt) \
    KILN_SCALARS(X, binary, add) KILN_SCALARS(X, binary, sub) KILN_SCALARS(X, binary, mul) \
    KILN_SCALARS(X, binary, div) KILN_SCALARS(X, binary, min) KILN_SCALARS(X, binary, max) \
    KILN_SCALARS(X, binary, sqrt) \
    X(unary, rcpps) X(binary, rcpss) X(unary, rsqrtps) X(binary, rsqrtss) \
    KILN_REALS(X, binary, addsub) KILN_REALS(X, binary, hadd) KILN_REALS(X, binary, hsub) \
    KILN_REALS(X, binary_immediate, dp) KILN_REALS(X, unary_immediate, round) KILN_SCALARS(X, binary_immediate, round) \
    KILN_REALS(X, binary_immediate, cmp) KILN_SCALARS(X, binary_immediate, cmp) \
    X(commutative, andps) X(commutative, orps) X(commutative, xorps) X(binary, andnps) \
    KILN_REALS(X, multiply_add, fmadd213) KILN_REALS(X, multiply_add, fmadd231) \
    KILN_REALS(X, multiply_add, fmsub213) KILN_REALS(X, multiply_add, fnmadd213) \
    KILN_REALS(X, multiply_add, fnmsub213) KILN_REALS(X, multiply_add, fmaddsub213) \
    KILN_REALS(X, multiply_add, fmsubadd213) KILN_SCALARS(X, multiply_add, fmadd213) \
    KILN_SCALARS(X, multiply_add, fmsub213) KILN_SCALARS(X, multiply_add, fnmadd213) \
    KILN_SCALARS(X, multiply_add, fnmsub213) \
    X(unary, cvtdq2ps) X(unary, cvtdq2pd) X(unary, cvtps2pd) X(unary, cvtpd2ps) \
    X(unary, cvtps2dq) X(unary, cvtpd2dq) X(unary, cvttps2dq) X(unary, cvttpd2dq) \
    X(binary, cvtss2sd) X(binary, cvtsd2ss) KILN_SCALARS(X, binary, cvtsi2) \
    X(to_integer, cvtss2si) X(to_integer, cvtsd2si) X(to_integer, cvttss2si) X(to_integer, cvttsd2si) \
    /* Moving lanes. */ \
    KILN_BWDQ(X, unary, pbroadcast) KILN_SCALARS(X, unary, broadcast) \
    KILN_BWDQ(X, extract, pextr) KILN_BWDQ(X, binary_immediate, pinsr) X(insert_lane, insertps) \
    X(extract, extracti128) X(binary_immediate, inserti128) X(binary_immediate, perm2i128) \
    X(binary, punpcklbw) X(binary, punpcklwd) X(binary, punpckldq) X(binary, punpcklqdq) \
    X(binary, punpckhbw) X(binary, punpckhwd) X(binary, punpckhdq) X(binary, punpckhqdq) \
    KILN_REALS(X, binary, unpckl) KILN_REALS(X, binary, unpckh) KILN_REALS(X, binary_immediate, shuf) \
    X(binary, pshufb) X(unary_immediate, pshufd) X(unary_immediate, pshuflw) X(unary_immediate, pshufhw) \
    KILN_REALS(X, shift, permil) X(binary, permd) X(unary_immediate, permq) \
    X(binary_immediate, palignr) X(byte_shift, pslldq) X(byte_shift, psrldq) \
    X(unary, movsldup) X(unary, movddup) X(unary, movshdup) \
    X(binary_immediate, pblendw) X(binary_immediate, pblendd) KILN_REALS(X, binary_immediate, blend) \
    X(blend, pblendvb) KILN_REALS(X, blend, blendv) \
    X(sign_bits, pmovmskb) KILN_REALS(X, sign_bits, movmsk) X(test, ptest) KILN_REALS(X, test, test) \
    /* Bits. */ \
    X(integers, pdep) X(integers, pext) X(checksum, crc32)

enum class VectorOp : uint16_t {
#define KILN_VECTOR_OP(form, name) name,
    KILN_VECTOR_OPS(KILN_VECTOR_OP)
#undef KILN_VECTOR_OP
};

struct VectorOpInfo {
    std::string_view name;
    VectorForm form;
};

inline constexpr VectorOpInfo vector_op_table[] = {
#define KILN_VECTOR_OP(form, name) {#name, VectorForm::form},
    KILN_VECTOR_OPS(KILN_VECTOR_OP)
#undef KILN_VECTOR_OP
};
// clang-format on

constexpr const VectorOpInfo& info(VectorOp op) { return vector_op_table[static_cast<size_t>(op)]; }

/// The operation that comes `steps` after `op`.
constexpr VectorOp operator+(VectorOp op, size_t steps) {
    return static_cast<VectorOp>(static_cast<size_t>(op) + steps);
}

}  // namespace kiln::ir
