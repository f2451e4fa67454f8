#include "ir/x86/mapping.hpp"

#include "support/error.hpp"

namespace kiln::ir::x86 {

namespace {

using namespace by_lane;
using I = Instruction;
using V = VectorOp;

constexpr int16_t same_as_immediate = -1;

/// How one operation is done, for the lanes that have an instruction here. The first row that fits is taken.
struct Row {
    VectorOp op;
    ByLane instructions;
    int16_t aux = same_as_immediate;  // otherwise the row is for this `aux` only, and gives `immediate`
    uint8_t immediate = 0;
    Type only_for = Type::none;  // a type of the result

    constexpr bool fits(Type result) const { return only_for == Type::none || only_for == result; }
};

constexpr ByLane only(Lane lane, Instruction instruction) {
    ByLane instructions{};
    instructions[static_cast<size_t>(lane)] = instruction;
    return instructions;
}

constexpr Row comparison(Condition condition, uint8_t predicate) {
    return {V::compare, reals(I::cmpps), static_cast<int16_t>(condition), predicate};
}

/// Bit 3 of the immediate suppresses the inexact exception.
constexpr Row rounding(Rounding mode, uint8_t control) {
    return {V::round, reals(I::roundps), static_cast<int16_t>(mode), static_cast<uint8_t>(control | 8)};
}

/// The rows of one operation are together.
constexpr Row rows[] = {
    {V::add, widths(I::paddb, I::addps)},
    {V::sub, widths(I::psubb, I::subps)},
    {V::add_saturating, signs(I::paddsb, I::paddusb)},
    {V::sub_saturating, signs(I::psubsb, I::psubusb)},
    {V::mul, sized(none, I::pmullw, I::pmulld, none, I::mulps, I::mulpd)},
    {V::mul_low_halves, all(I::pmuludq)},
    {V::div, reals(I::divps)},
    {V::fma, reals(I::fmadd213ps)},
    {V::abs, widths(I::pabsb)},
    {V::sqrt, reals(I::sqrtps)},
    rounding(Rounding::nearest_even, 0),
    rounding(Rounding::down, 1),
    rounding(Rounding::up, 2),
    rounding(Rounding::toward_zero, 3),
    {V::min, signs(I::pminsb, I::pminub, I::minps)},
    {V::max, signs(I::pmaxsb, I::pmaxub, I::maxps)},
    {V::bit_and, bits(I::pand, I::andps)},
    {V::bit_or, bits(I::por, I::orps)},
    {V::bit_xor, bits(I::pxor, I::xorps)},
    {V::not_and, bits(I::pandn, I::andnps)},
    {V::shl, sized(none, I::psllw, I::pslld, I::psllq)},
    {V::shr, sized(none, I::psrlw, I::psrld, I::psrlq)},
    {V::sar, sized(none, I::psraw, I::psrad)},

    {V::equal, widths(I::pcmpeqb)},
    {V::greater, widths(I::pcmpgtb)},
    comparison(Condition::eq, 0x00),
    comparison(Condition::ne, 0x04),
    comparison(Condition::lt, 0x11),
    comparison(Condition::le, 0x12),
    comparison(Condition::gt, 0x1E),
    comparison(Condition::ge, 0x1D),
    comparison(Condition::ult, 0x19),
    comparison(Condition::ule, 0x1A),
    comparison(Condition::ugt, 0x16),
    comparison(Condition::uge, 0x15),
    {V::select_by_sign, sized(I::pblendvb, none, I::blendvps, I::blendvpd)},
    {V::sign_bits, sized(I::pmovmskb, none, I::movmskps, I::movmskpd)},
    {V::disjoint, all(I::ptest), 0, static_cast<uint8_t>(Test::none_in_common)},

    {V::widen, {I::pmovsxbw, I::pmovzxbw}, 2},
    {V::widen, {I::pmovsxbd, I::pmovzxbd, I::pmovsxwd, I::pmovzxwd}, 4},
    {V::widen, {I::pmovsxbq, I::pmovzxbq, I::pmovsxwq, I::pmovzxwq, I::pmovsxdq, I::pmovzxdq}, 8},
    {V::widen, only(Lane::f32, I::cvtps2pd), 8},
    {V::narrow, all(I::cvtpd2ps)},
    {V::from_int32, reals(I::cvtdq2ps)},
    {V::to_int32, all(I::cvttps2dq)},

    {V::from_scalar, sized(none, none, I::movd, I::movq)},
    {V::broadcast, only(Lane::f64, I::movddup), 0, 0, Type::v128},
    {V::broadcast, widths(I::pbroadcastb, I::broadcastss)},
    {V::extract, sized(none, none, I::movd, I::movq), 0},
    {V::extract, widths(I::pextrb)},
    {V::insert, widths(I::pinsrb)},
    {V::insert, only(Lane::f32, I::insertps), 0, 0x00},
    {V::insert, only(Lane::f32, I::insertps), 1, 0x10},
    {V::insert, only(Lane::f32, I::insertps), 2, 0x20},
    {V::insert, only(Lane::f32, I::insertps), 3, 0x30},
    {V::insert, only(Lane::f64, I::blendpd), 0, 1, Type::v128},
    {V::insert, only(Lane::f64, I::unpcklpd), 1, 0, Type::v128},

    {V::pad_with_zeros, all(I::movaps)},
    {V::upper_half, all(I::extracti128), 0, 1},
    {V::insert_half, all(I::inserti128), 0, 0},
    {V::insert_half, all(I::inserti128), 1, 1},

    {V::permute, sized(none, none, I::pshufd, I::permq, I::permilps, I::permilpd)},
    {V::shift_bytes, all(I::psrldq)},
    {V::lookup_bytes, all(I::pshufb)},
    {V::even_lanes, all(I::shufps), 0, 0x88},
    {V::pack_signed, sized(none, I::packsswb, I::packssdw)},
    {V::pack_unsigned, sized(none, I::packuswb, I::packusdw)},
};

/// By operation, the index of its first row.
constexpr auto first_rows = [] {
    std::array<uint8_t, std::size(vector_op_table)> first{};
    for (size_t i = std::size(rows); i-- != 0;) first[static_cast<size_t>(rows[i].op)] = static_cast<uint8_t>(i);
    return first;
}();

/// By instruction, the portable operation that it is for some immediate, or else `VectorOp::x86`.
constexpr auto candidates = [] {
    struct Candidate {
        VectorOp op = V::x86;
        Lane lane = Lane::i8;
    };
    std::array<Candidate, std::size(instruction_table)> found{};
    for (const Row& row : rows) {
        for (size_t i = 0; i < lane_kinds; ++i) {
            if (row.instructions[i] == none || !has_lane(row.op, static_cast<Lane>(i))) continue;
            found[static_cast<size_t>(row.instructions[i])] = {row.op, static_cast<Lane>(i)};
        }
    }
    return found;
}();

template <class Accept>
const Row* find_row(VectorOp op, Accept accept) {
    for (const Row* row = rows + first_rows[static_cast<size_t>(op)]; row != std::end(rows) && row->op == op; ++row) {
        if (accept(*row)) return row;
    }
    return nullptr;
}

}  // namespace

Selected select(const Inst& inst) {
    VectorOpcode opcode(inst.imm);
    if (opcode.op() == V::x86) return {instruction_of(opcode), inst.aux};
    if (opcode.op() == V::low_part || opcode.op() == V::pad_undefined) return {none, 0};
    const Row* row = find_row(opcode.op(), [&](const Row& each) {
        return each.instructions[opcode.detail()] != none && each.fits(inst.type) &&
               (each.aux == same_as_immediate || each.aux == inst.aux);
    });
    if (row == nullptr)
        fail<InternalError>("x86 has no instruction for '{}' with {}", info(opcode.op()).name, inst.aux);
    return {row->instructions[opcode.detail()], row->aux == same_as_immediate ? inst.aux : row->immediate};
}

Value emit(Builder& builder, Instruction instruction, Type result, std::span<const Value> operands, uint8_t immediate) {
    auto [op, lane] = candidates[static_cast<size_t>(instruction)];
    const Row* row = find_row(op, [&, index = static_cast<size_t>(lane)](const Row& each) {
        return each.instructions[index] == instruction && each.fits(result) &&
               (each.aux == same_as_immediate || each.immediate == immediate);
    });
    if (row == nullptr || (info(op).arity != variadic && info(op).arity != std::ssize(operands))) {
        return emit_vector(builder, opcode_of(instruction), result, operands, immediate);
    }
    return emit_vector(builder, {op, lane}, result, operands,
                       row->aux == same_as_immediate ? immediate : static_cast<uint8_t>(row->aux));
}

}  // namespace kiln::ir::x86
