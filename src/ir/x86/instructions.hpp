#pragma once

// The x86-64-v3 instructions that `Op::vector` can stand for. Each is the AVX2 instruction of that name, as wide as the
// types of its operands and result say. The `System.Runtime.Intrinsics.X86` classes ask for them by name, and the x64
// back end implements the portable operations with them.

#include <array>
#include <initializer_list>

#include "ir/vector_ops.hpp"

namespace kiln::ir::x86 {

/// The operands that an instruction takes.
enum class Form : uint8_t {
    unary,
    unary_immediate,
    binary,
    commutative,
    binary_immediate,
    insert_lane,  // like binary_immediate, but its second operand cannot be in memory
    shift,        // by a second operand, or else by the immediate
    byte_shift,   // by the immediate
    blend,        // by a third operand
    multiply_add,
    sign_bits,   // gives an i32
    extract,     // the lane or half that the immediate names
    test,        // gives an i32, 0 or 1; the immediate is a `Test`
    to_integer,  // from the lowest lane
    transfer,    // between an integer and the lowest lane
    // These work on general registers, and their mnemonics have no "v".
    integers,  // of two integers
    checksum,  // the immediate is the size of the second operand
    none,
};

enum class Test : uint8_t { none_in_common, first_covers_second, neither };

// clang-format off
#define KILN_REALS(X, form, name) X(form, name##ps) X(form, name##pd)
#define KILN_SCALARS(X, form, name) X(form, name##ss) X(form, name##sd)
#define KILN_BW(X, form, name) X(form, name##b) X(form, name##w)
#define KILN_BWD(X, form, name) KILN_BW(X, form, name) X(form, name##d)
#define KILN_BWDQ(X, form, name) KILN_BWD(X, form, name) X(form, name##q)
#define KILN_EXTENSIONS(X, name) \
    X(unary, name##bw) X(unary, name##bd) X(unary, name##bq) X(unary, name##wd) X(unary, name##wq) X(unary, name##dq)

/// X(form, name). Instructions that differ only in their lanes follow each other: see `sibling`.
#define KILN_X86_INSTRUCTIONS(X) \
    X(none, none)           /* a gap in a `ByLane` */ \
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

enum class Instruction : uint16_t {
#define KILN_X86_ROW(form, name) name,
    KILN_X86_INSTRUCTIONS(KILN_X86_ROW)
#undef KILN_X86_ROW
};

struct InstructionInfo {
    std::string_view name;
    Form form;
};

inline constexpr InstructionInfo instruction_table[] = {
#define KILN_X86_ROW(form, name) {#name, Form::form},
    KILN_X86_INSTRUCTIONS(KILN_X86_ROW)
#undef KILN_X86_ROW
};
// clang-format on

constexpr const InstructionInfo& info(Instruction instruction) {
    return instruction_table[static_cast<size_t>(instruction)];
}

/// The member of a family that comes `steps` after `first`. The macros above list their families narrowest lane first,
/// and those that are written out are asserted below.
constexpr Instruction sibling(Instruction first, size_t steps) {
    return static_cast<Instruction>(static_cast<size_t>(first) + steps);
}

static_assert([] {
    using enum Instruction;
    auto in_order = [](std::initializer_list<Instruction> family) {
        size_t steps = 0;
        for (Instruction member : family) {
            if (member != sibling(*family.begin(), steps++)) return false;
        }
        return true;
    };
    return in_order({punpcklbw, punpcklwd, punpckldq, punpcklqdq}) &&
           in_order({punpckhbw, punpckhwd, punpckhdq, punpckhqdq}) && in_order({cvtps2dq, cvtpd2dq}) &&
           in_order({cvttps2dq, cvttpd2dq}) && in_order({cvttss2si, cvttsd2si}) && in_order({cvtdq2ps, cvtdq2pd}) &&
           in_order({movsldup, movddup});
}());

/// An instruction for each `Lane`.
using ByLane = std::array<Instruction, lane_kinds>;

namespace by_lane {

inline constexpr Instruction none = Instruction::none;

constexpr ByLane sized(Instruction b, Instruction w, Instruction d = none, Instruction q = none, Instruction f32 = none,
                       Instruction f64 = none) {
    return {b, b, w, w, d, d, q, q, f32, f64};
}
constexpr Instruction for_f64(Instruction f32) { return f32 == none ? none : sibling(f32, 1); }
constexpr ByLane reals(Instruction f32) { return sized(none, none, none, none, f32, for_f64(f32)); }
constexpr ByLane all(Instruction each) { return sized(each, each, each, each, each, each); }
constexpr ByLane bits(Instruction integer, Instruction real) {
    return sized(integer, integer, integer, integer, real, real);
}
/// Of a family that starts with bytes. Lanes that are wider than the family goes must not be looked up.
constexpr ByLane widths(Instruction b, Instruction f32 = none) {
    return sized(b, sibling(b, 1), sibling(b, 2), sibling(b, 3), f32, for_f64(f32));
}
/// The same, of a signed and an unsigned family.
constexpr ByLane signs(Instruction i8, Instruction u8, Instruction f32 = none) {
    return {i8, u8, sibling(i8, 1), sibling(u8, 1), sibling(i8, 2), sibling(u8, 2), none, none, f32, for_f64(f32)};
}

}  // namespace by_lane

constexpr VectorOpcode opcode_of(Instruction instruction) {
    return {VectorOp::x86, static_cast<unsigned>(instruction)};
}
/// Of an opcode whose operation is `VectorOp::x86`.
constexpr Instruction instruction_of(VectorOpcode opcode) { return static_cast<Instruction>(opcode.detail()); }

}  // namespace kiln::ir::x86
