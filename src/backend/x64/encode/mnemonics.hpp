#pragma once

#include <cstdint>
#include <string_view>

#include "ir/x86/instructions.hpp"

namespace kiln::backend::x64 {

// clang-format off
/// X(operands, name), where the operands name a way of calling the encoder: r is a general register, x a vector
/// register, o a register or memory, m memory, i an immediate, and "oi" after an underscore any of the three.
#define KILN_X64_MNEMONICS(X) \
    X(none, cdq) X(none, cqo) X(none, leave) X(none, lock) X(none, int3) X(none, vzeroupper) X(i, ret) \
    X(o, neg) X(o, not_) X(o, div) X(o, idiv) X(o, mul) X(o, pop) X(o, call) X(o, jmp) X(o, dec) X(r, bswap) \
    X(special, push) X(special, imul) X(special, test) X(special, vmovd) X(special, vmovq) \
    X(to_integer, vcvttss2si) X(to_integer, vcvttsd2si) \
    X(o_oi, mov) X(o_oi, add) X(o_oi, sub) X(o_oi, sbb) X(o_oi, and_) X(o_oi, or_) X(o_oi, xor_) X(o_oi, cmp) \
    X(oo, xchg) X(or, xadd) X(or, cmpxchg) X(or, bt) X(oi, bts) X(rm, lea) \
    X(shift, shl) X(shift, shr) X(shift, sar) X(shift, rol) X(shift, ror) \
    X(ro, movzx) X(ro, movsx) X(ro, movsxd) X(ro, lzcnt) X(ro, tzcnt) X(ro, popcnt) \
    X(ro, blsr) X(ro, blsi) \
    X(ror, shlx) X(ror, shrx) X(ror, sarx) X(rro, andn) \
    X(move, vmovss) X(move, vmovsd) X(move, vmovups) X(xo, vmovaps) X(xo, vucomiss) X(xo, vucomisd) \
    X(xxo, vaddss) X(xxo, vaddsd) X(xxo, vsubss) X(xxo, vsubsd) X(xxo, vmulss) X(xxo, vmulsd) \
    X(xxo, vdivss) X(xxo, vdivsd) X(xxo, vsqrtss) X(xxo, vsqrtsd) X(xxo, vminss) X(xxo, vminsd) \
    X(xxo, vmaxss) X(xxo, vmaxsd) X(xxo, vcvtss2sd) X(xxo, vcvtsd2ss) X(xxo, vcvtsi2ss) X(xxo, vcvtsi2sd) \
    X(xxo, vfmadd213ss) X(xxo, vfmadd213sd) X(xxo, vfmadd231ss) X(xxo, vfmadd231sd) \
    X(xxoi, vroundss) X(xxoi, vroundsd) X(xxoi, vcmpss) X(xxoi, vcmpsd) \
    X(xxo, vxorps) X(xxo, vandps) X(xxo, vpcmpeqd) X(xxox, vblendvps) X(xxox, vblendvpd)
// clang-format on

enum class Mnemonic : uint16_t {
#define KILN_MNEMONIC(operands, name) name,
    KILN_X64_MNEMONICS(KILN_MNEMONIC)
#undef KILN_MNEMONIC
        first_vector_op,
};

/// The double-precision form of a single-precision instruction, which the table lists right after it.
constexpr Mnemonic for_doubles(Mnemonic single) { return static_cast<Mnemonic>(static_cast<uint16_t>(single) + 1); }

static_assert([] {
    constexpr std::string_view names[] = {
#define KILN_MNEMONIC(operands, name) #name,
        KILN_X64_MNEMONICS(KILN_MNEMONIC)
#undef KILN_MNEMONIC
    };
    for (size_t i = 0; i < std::size(names); ++i) {
        std::string_view stem = names[i].substr(0, names[i].size() - 1);
        if (names[i].ends_with("ss") && names[i] != "vcvtsd2ss" &&
            !(names[i + 1].starts_with(stem) && names[i + 1].ends_with("sd")))
            return false;
    }
    return for_doubles(Mnemonic::vcvttss2si) == Mnemonic::vcvttsd2si &&
           for_doubles(Mnemonic::vcvtss2sd) == Mnemonic::vcvtsd2ss &&
           for_doubles(Mnemonic::vblendvps) == Mnemonic::vblendvpd;
}());

/// The vector instructions are numbered from `first_vector_op`, in their own order.
constexpr Mnemonic mnemonic_of(ir::x86::Instruction op) {
    return static_cast<Mnemonic>(static_cast<uint16_t>(Mnemonic::first_vector_op) + static_cast<uint16_t>(op));
}

}  // namespace kiln::backend::x64
