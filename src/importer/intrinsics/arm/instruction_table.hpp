#pragma once

// The NEON instruction behind each family of intrinsics. The encoding classes and opcodes are those of the Arm
// Architecture Reference Manual, "Data Processing -- Scalar Floating-Point and Advanced SIMD".

#include <cstdint>
#include <string_view>

#include "importer/intrinsics/arm/neon.hpp"

namespace kiln::importer::neon {

/// Where an encoding holds the size of its narrowest lanes.
enum class Size : uint8_t {
    fixed,
    integer,      // bits 23 and 22
    real,         // bit 22
    left_shift,   // added to the shift, in bits 22 to 16
    right_shift,  // doubled, less the shift
};

struct Encoding {
    uint32_t word = 0;
    Size size = Size::fixed;
    uint8_t sources = 0;  ///< 0 if there is no such instruction. With one more vector, the first is also the result.
};

/// Which overloads a row is for. It hides the `usual` row of its name, for the lanes that it has.
enum class Variant : uint8_t {
    usual,
    scalar,  // "Scalar" methods that are not simply the scalar form of the vector instruction
    mixed,   // the first and last vectors have different lanes
};

/// The lanes of the last vector argument choose among the encodings.
struct Encodings {
    Encoding if_signed;
    Encoding if_unsigned;
    Encoding if_real;
};

struct Family {
    /// The method's name without "Lower", "Upper", "Scalar", "ByScalar", "BySelectedScalar" and the width of an "Int".
    std::string_view name;
    Encodings encodings;
    Variant variant = Variant::usual;
    bool exchanges = false;  ///< its two operands
};

namespace table {

constexpr uint32_t u = u_bit;
constexpr uint32_t a = 1U << 23;  // tells pairs of floating-point instructions apart

constexpr Encoding fixed(uint32_t word, uint8_t sources) { return {word, Size::fixed, sources}; }
constexpr Encoding same(uint32_t opcode, uint32_t bits = 0) {
    return {0x0E200400 | opcode << 11 | bits, Size::integer, 2};
}
constexpr Encoding different(uint32_t opcode, uint32_t bits = 0) {
    return {0x0E200000 | opcode << 12 | bits, Size::integer, 2};
}
constexpr Encoding misc(uint32_t opcode, uint32_t bits = 0) {
    return {0x0E200800 | opcode << 12 | bits, Size::integer, 1};
}
constexpr Encoding across(uint32_t opcode, uint32_t bits = 0) {
    return {0x0E300800 | opcode << 12 | bits, Size::integer, 1};
}
constexpr Encoding pair(uint32_t opcode, uint32_t bits = 0) {
    return {0x5E300800 | opcode << 12 | bits, Size::integer, 1};
}
constexpr Encoding permute(uint32_t opcode) { return {0x0E000800 | opcode << 12, Size::integer, 2}; }
constexpr Encoding left(uint32_t opcode, uint32_t bits = 0) {
    return {0x0F000400 | opcode << 11 | bits, Size::left_shift, 1};
}
constexpr Encoding right(uint32_t opcode, uint32_t bits = 0) {
    return {0x0F000400 | opcode << 11 | bits, Size::right_shift, 1};
}
constexpr Encoding real(Encoding encoding) { return {encoding.word, Size::real, encoding.sources}; }
constexpr Encoding float1(uint32_t opcode) { return {0x1E204000 | opcode << 15, Size::real, 1}; }
constexpr Encoding float2(uint32_t opcode) { return {0x1E200800 | opcode << 12, Size::real, 2}; }
constexpr Encoding float3(uint32_t o1, uint32_t o0) { return {0x1F000000 | o1 << 21 | o0 << 15, Size::real, 3}; }

constexpr Encodings any(Encoding encoding) { return {encoding, encoding, encoding}; }
constexpr Encodings integers(Encoding encoding, Encoding if_real = {}) { return {encoding, encoding, real(if_real)}; }
constexpr Encodings reals(Encoding encoding) { return {{}, {}, real(encoding)}; }
/// The U bit makes it unsigned.
constexpr Encodings signs(Encoding encoding, Encoding if_real = {}) {
    return {encoding, {encoding.word | u, encoding.size, encoding.sources}, real(if_real)};
}
constexpr Encodings conversion(Encoding from_real) {
    return {real(misc(29)), real(misc(29, u)), from_real};  // scvtf, ucvtf
}

inline constexpr Encodings uzp1 = any(permute(1)), uzp2 = any(permute(5)), zip1 = any(permute(3)),
                           zip2 = any(permute(7));

using enum Variant;

// clang-format off
inline constexpr Family families[] = {
    {"Add", integers(same(16), same(26))},                                      // add, fadd
    {"Add", reals(float2(2)), scalar},
    {"Subtract", integers(same(16, u), same(26, a))},                           // sub, fsub
    {"Subtract", reals(float2(3)), scalar},
    {"AddSaturate", signs(same(1))},                                            // sqadd
    {"AddSaturate", {misc(3, u), misc(3)}, mixed},                              // usqadd, suqadd
    {"SubtractSaturate", signs(same(5))},                                       // sqsub
    {"FusedAddHalving", signs(same(0))},                                        // shadd
    {"FusedAddRoundedHalving", signs(same(2))},                                 // srhadd
    {"FusedSubtractHalving", signs(same(4))},                                   // shsub
    {"AddWidening", signs(different(0))},                                       // saddl
    {"AddWidening", signs(different(1)), mixed},                                // saddw
    {"SubtractWidening", signs(different(2))},                                  // ssubl
    {"SubtractWidening", signs(different(3)), mixed},                           // ssubw
    {"AddHighNarrowing", integers(different(4))},                               // addhn
    {"AddRoundedHighNarrowing", integers(different(4, u))},                     // raddhn
    {"SubtractHighNarrowing", integers(different(6))},                          // subhn
    {"SubtractRoundedHighNarrowing", integers(different(6, u))},                // rsubhn
    {"Abs", integers(misc(11), misc(15, a))},                                   // abs, fabs
    {"Abs", reals(float1(1)), scalar},
    {"AbsSaturate", integers(misc(7))},                                         // sqabs
    {"Negate", integers(misc(11, u), misc(15, u | a))},                         // neg, fneg
    {"Negate", reals(float1(2)), scalar},
    {"NegateSaturate", integers(misc(7, u))},                                   // sqneg
    {"AbsoluteDifference", signs(same(14), same(26, u | a))},                   // sabd, fabd
    {"AbsoluteDifferenceAdd", signs(same(15))},                                 // saba
    {"AbsoluteDifferenceWidening", signs(different(7))},                        // sabdl
    {"AbsoluteDifferenceWideningAndAdd", signs(different(5))},                  // sabal

    {"Multiply", integers(same(19), same(27, u))},                              // mul, fmul
    {"Multiply", reals(float2(0)), scalar},
    {"MultiplyExtended", reals(same(27))},                                      // fmulx
    {"MultiplyAdd", integers(same(18))},                                        // mla
    {"MultiplySubtract", integers(same(18, u))},                                // mls
    {"MultiplyWidening", signs(different(12))},                                 // smull
    {"MultiplyWideningAndAdd", signs(different(8))},                            // smlal
    {"MultiplyWideningAndSubtract", signs(different(10))},                      // smlsl
    {"MultiplyDoublingSaturateHigh", integers(same(22))},                       // sqdmulh
    {"MultiplyRoundedDoublingSaturateHigh", integers(same(22, u))},             // sqrdmulh
    {"MultiplyDoublingWideningSaturate", integers(different(13))},              // sqdmull
    {"MultiplyDoublingWideningAndAddSaturate", integers(different(9))},         // sqdmlal
    {"MultiplyDoublingWideningAndSubtractSaturate", integers(different(11))},   // sqdmlsl
    {"PolynomialMultiply", integers(same(19, u))},                              // pmul
    {"PolynomialMultiplyWidening", integers(different(14))},                    // pmull
    {"FusedMultiplyAdd", reals(same(25))},                                      // fmla
    {"FusedMultiplySubtract", reals(same(25, a))},                              // fmls
    {"FusedMultiplyAdd", reals(float3(0, 0)), scalar},                          // fmadd
    {"FusedMultiplySubtract", reals(float3(0, 1)), scalar},                     // fmsub
    {"FusedMultiplyAddNegated", reals(float3(1, 0)), scalar},                   // fnmadd
    {"FusedMultiplySubtractNegated", reals(float3(1, 1)), scalar},              // fnmsub
    {"Divide", reals(same(31, u))},                                             // fdiv
    {"Divide", reals(float2(1)), scalar},
    {"Sqrt", reals(misc(31, u | a))},                                           // fsqrt
    {"Sqrt", reals(float1(3)), scalar},
    {"ReciprocalEstimate", integers(real(misc(28, a)), misc(29, a))},           // urecpe, frecpe
    {"ReciprocalSquareRootEstimate", integers(real(misc(28, u | a)), misc(29, u | a))},  // ursqrte, frsqrte
    {"ReciprocalStep", reals(same(31))},                                        // frecps
    {"ReciprocalSquareRootStep", reals(same(31, a))},                           // frsqrts
    {"ReciprocalExponent", reals(misc(31, a))},                                 // frecpx

    {"Max", signs(same(12), same(30))},                                         // smax, fmax
    {"Max", reals(float2(4)), scalar},
    {"Min", signs(same(13), same(30, a))},                                      // smin, fmin
    {"Min", reals(float2(5)), scalar},
    {"MaxNumber", reals(same(24))},                                             // fmaxnm
    {"MaxNumber", reals(float2(6)), scalar},
    {"MinNumber", reals(same(24, a))},                                          // fminnm
    {"MinNumber", reals(float2(7)), scalar},

    {"AddPairwise", integers(same(23), same(26, u))},                           // addp, faddp
    {"AddPairwise", integers(pair(27), pair(13, u)), scalar},
    {"AddPairwiseWidening", signs(misc(2))},                                    // saddlp
    {"AddPairwiseWidening", signs(misc(2)), scalar},
    {"AddPairwiseWideningAndAdd", signs(misc(6))},                              // sadalp
    {"AddPairwiseWideningAndAdd", signs(misc(6)), scalar},
    {"MaxPairwise", signs(same(20), same(30, u))},                              // smaxp, fmaxp
    {"MaxPairwise", reals(pair(15, u)), scalar},
    {"MinPairwise", signs(same(21), same(30, u | a))},                          // sminp, fminp
    {"MinPairwise", reals(pair(15, u | a)), scalar},
    {"MaxNumberPairwise", reals(same(24, u))},                                  // fmaxnmp
    {"MaxNumberPairwise", reals(pair(12, u)), scalar},
    {"MinNumberPairwise", reals(same(24, u | a))},                              // fminnmp
    {"MinNumberPairwise", reals(pair(12, u | a)), scalar},
    {"AddAcross", integers(across(27))},                                        // addv
    {"AddAcrossWidening", signs(across(3))},                                    // saddlv
    {"MaxAcross", signs(across(10), across(15, u))},                            // smaxv, fmaxv
    {"MinAcross", signs(across(26), across(15, u | a))},                        // sminv, fminv
    {"MaxNumberAcross", reals(across(12, u))},                                  // fmaxnmv
    {"MinNumberAcross", reals(across(12, u | a))},                              // fminnmv

    {"And", any(fixed(0x0E201C00, 2))},
    {"BitwiseClear", any(fixed(0x0E601C00, 2))},                                // bic
    {"Or", any(fixed(0x0EA01C00, 2))},
    {"OrNot", any(fixed(0x0EE01C00, 2))},
    {"Xor", any(fixed(0x2E201C00, 2))},
    {"BitwiseSelect", any(fixed(0x2E601C00, 2))},                               // bsl
    {"Not", any(fixed(0x2E205800, 1))},
    {"ReverseElementBits", any(fixed(0x2E605800, 1))},                          // rbit
    {"PopCount", integers(misc(5))},                                            // cnt
    {"LeadingSignCount", integers(misc(4))},                                    // cls
    {"LeadingZeroCount", integers(misc(4, u))},                                 // clz

    {"CompareEqual", integers(same(17, u), same(28))},                          // cmeq, fcmeq
    {"CompareGreaterThan", signs(same(6), same(28, u | a))},                    // cmgt, fcmgt
    {"CompareLessThan", signs(same(6), same(28, u | a)), usual, true},
    {"CompareGreaterThanOrEqual", signs(same(7), same(28, u))},                 // cmge, fcmge
    {"CompareLessThanOrEqual", signs(same(7), same(28, u)), usual, true},
    {"CompareTest", any(same(17))},                                             // cmtst
    {"AbsoluteCompareGreaterThan", reals(same(29, u | a))},                     // facgt
    {"AbsoluteCompareLessThan", reals(same(29, u | a)), usual, true},
    {"AbsoluteCompareGreaterThanOrEqual", reals(same(29, u))},                  // facge
    {"AbsoluteCompareLessThanOrEqual", reals(same(29, u)), usual, true},

    {"ShiftArithmetic", integers(same(8))},                                     // sshl
    {"ShiftArithmeticSaturate", integers(same(9))},                             // sqshl
    {"ShiftArithmeticRounded", integers(same(10))},                             // srshl
    {"ShiftArithmeticRoundedSaturate", integers(same(11))},                     // sqrshl
    {"ShiftLogical", integers(same(8, u))},                                     // ushl
    {"ShiftLogicalSaturate", integers(same(9, u))},                             // uqshl
    {"ShiftLogicalRounded", integers(same(10, u))},                             // urshl
    {"ShiftLogicalRoundedSaturate", integers(same(11, u))},                     // uqrshl
    {"ShiftLeftLogical", integers(left(10))},                                   // shl
    {"ShiftLeftAndInsert", integers(left(10, u))},                              // sli
    {"ShiftLeftLogicalSaturate", signs(left(14))},                              // sqshl
    {"ShiftLeftLogicalSaturateUnsigned", integers(left(12, u))},                // sqshlu
    {"ShiftLeftLogicalWidening", signs(left(20))},                              // sshll
    {"SignExtendWidening", integers(left(20))},                                 // sxtl
    {"ZeroExtendWidening", integers(left(20, u))},                              // uxtl
    {"ShiftRightArithmetic", integers(right(0))},                               // sshr
    {"ShiftRightArithmeticAdd", integers(right(2))},                            // ssra
    {"ShiftRightArithmeticRounded", integers(right(4))},                        // srshr
    {"ShiftRightArithmeticRoundedAdd", integers(right(6))},                     // srsra
    {"ShiftRightLogical", integers(right(0, u))},                               // ushr
    {"ShiftRightLogicalAdd", integers(right(2, u))},                            // usra
    {"ShiftRightLogicalRounded", integers(right(4, u))},                        // urshr
    {"ShiftRightLogicalRoundedAdd", integers(right(6, u))},                     // ursra
    {"ShiftRightAndInsert", integers(right(8, u))},                             // sri
    {"ShiftRightLogicalNarrowing", integers(right(16))},                        // shrn
    {"ShiftRightLogicalRoundedNarrowing", integers(right(17))},                 // rshrn
    {"ShiftRightLogicalNarrowingSaturate", integers(right(18, u))},             // uqshrn
    {"ShiftRightLogicalRoundedNarrowingSaturate", integers(right(19, u))},      // uqrshrn
    {"ShiftRightArithmeticNarrowingSaturate", integers(right(18))},             // sqshrn
    {"ShiftRightArithmeticRoundedNarrowingSaturate", integers(right(19))},      // sqrshrn
    {"ShiftRightArithmeticNarrowingSaturateUnsigned", integers(right(16, u))},  // sqshrun
    {"ShiftRightArithmeticRoundedNarrowingSaturateUnsigned", integers(right(17, u))},  // sqrshrun
    {"ExtractNarrowing", integers(misc(18))},                                   // xtn
    {"ExtractNarrowingSaturate", signs(misc(20))},                              // sqxtn
    {"ExtractNarrowingSaturateUnsigned", integers(misc(18, u))},                // sqxtun

    {"RoundToNearest", reals(misc(24))},                                        // frintn
    {"RoundToNearest", reals(float1(8)), scalar},
    {"RoundToPositiveInfinity", reals(misc(24, a))},                            // frintp
    {"RoundToPositiveInfinity", reals(float1(9)), scalar},
    {"Ceiling", reals(misc(24, a))},
    {"Ceiling", reals(float1(9)), scalar},
    {"RoundToNegativeInfinity", reals(misc(25))},                               // frintm
    {"RoundToNegativeInfinity", reals(float1(10)), scalar},
    {"Floor", reals(misc(25))},
    {"Floor", reals(float1(10)), scalar},
    {"RoundToZero", reals(misc(25, a))},                                        // frintz
    {"RoundToZero", reals(float1(11)), scalar},
    {"RoundAwayFromZero", reals(misc(24, u))},                                  // frinta
    {"RoundAwayFromZero", reals(float1(12)), scalar},
    {"ConvertToIntRoundToEven", reals(misc(26))},                               // fcvtns
    {"ConvertToIntRoundToPositiveInfinity", reals(misc(26, a))},                // fcvtps
    {"ConvertToIntRoundToNegativeInfinity", reals(misc(27))},                   // fcvtms
    {"ConvertToIntRoundToZero", reals(misc(27, a))},                            // fcvtzs
    {"ConvertToIntRoundAwayFromZero", reals(misc(28))},                         // fcvtas
    {"ConvertToUIntRoundToEven", reals(misc(26, u))},                           // fcvtnu
    {"ConvertToUIntRoundToPositiveInfinity", reals(misc(26, u | a))},           // fcvtpu
    {"ConvertToUIntRoundToNegativeInfinity", reals(misc(27, u))},               // fcvtmu
    {"ConvertToUIntRoundToZero", reals(misc(27, u | a))},                       // fcvtzu
    {"ConvertToUIntRoundAwayFromZero", reals(misc(28, u))},                     // fcvtau
    {"ConvertToSingle", conversion(fixed(0x0E616800, 1))},                      // fcvtn
    {"ConvertToDouble", conversion(fixed(0x0E617800, 1))},                      // fcvtl
    {"ConvertToSingleRoundToOdd", any(fixed(0x2E616800, 1))},                   // fcvtxn

    {"UnzipEven", uzp1},
    {"UnzipOdd", uzp2},
    {"ZipLow", zip1},
    {"ZipHigh", zip2},
    {"TransposeEven", any(permute(2))},                                         // trn1
    {"TransposeOdd", any(permute(6))},                                          // trn2

    // Dp and Rdm
    {"DotProduct", signs(fixed(0x0E809400, 2))},                                // sdot
    {"MultiplyRoundedDoublingAndAddSaturateHigh", integers({0x2E008400, Size::integer, 2})},       // sqrdmlah
    {"MultiplyRoundedDoublingAndSubtractSaturateHigh", integers({0x2E008C00, Size::integer, 2})},  // sqrdmlsh
    // Aes
    {"Encrypt", any(fixed(0x4E284800, 1))},                                     // aese
    {"Decrypt", any(fixed(0x4E285800, 1))},                                     // aesd
    {"MixColumns", any(fixed(0x4E286800, 1))},                                  // aesmc
    {"InverseMixColumns", any(fixed(0x4E287800, 1))},                           // aesimc
    // Sha1 and Sha256, whose names overlap
    {"Sha1.FixedRotate", any(fixed(0x5E280800, 1))},                            // sha1h
    {"Sha1.HashUpdateChoose", any(fixed(0x5E000000, 2))},                       // sha1c
    {"Sha1.HashUpdateParity", any(fixed(0x5E001000, 2))},                       // sha1p
    {"Sha1.HashUpdateMajority", any(fixed(0x5E002000, 2))},                     // sha1m
    {"Sha1.ScheduleUpdate0", any(fixed(0x5E003000, 2))},                        // sha1su0
    {"Sha1.ScheduleUpdate1", any(fixed(0x5E281800, 1))},                        // sha1su1
    {"Sha256.HashUpdate1", any(fixed(0x5E004000, 2))},                          // sha256h
    {"Sha256.HashUpdate2", any(fixed(0x5E005000, 2))},                          // sha256h2
    {"Sha256.ScheduleUpdate0", any(fixed(0x5E282800, 1))},                      // sha256su0
    {"Sha256.ScheduleUpdate1", any(fixed(0x5E006000, 2))},                      // sha256su1
};
// clang-format on

}  // namespace table

}  // namespace kiln::importer::neon
