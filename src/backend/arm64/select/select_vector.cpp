// Vector arithmetic and masks on NEON. select_lanes.cpp has the operations that move lanes.

#include <algorithm>
#include <utility>

#include "backend/arm64/select/selector.hpp"
#include "ir/vector_builder.hpp"
#include "support/error.hpp"

namespace kiln::backend::arm64 {

using ir::Condition;
using V = ir::VectorOp;

namespace {

using Binary = void (A::*)(const a64::VRegister&, const a64::VRegister&, const a64::VRegister&);

/// An operation that is one instruction on two vectors.
struct Row {
    V op;
    Binary on_signed;
    Binary on_unsigned;
    Binary on_floats;
};

constexpr Row rows[] = {
    {V::add, &A::add, nullptr, &A::fadd},
    {V::sub, &A::sub, nullptr, &A::fsub},
    {V::add_saturating, &A::sqadd, &A::uqadd},
    {V::sub_saturating, &A::sqsub, &A::uqsub},
    {V::mul, &A::mul, nullptr, &A::fmul},
    {V::div, nullptr, nullptr, &A::fdiv},
    {V::min, &A::smin, &A::umin},
    {V::max, &A::smax, &A::umax},
    {V::shift_lanes, &A::sshl, &A::ushl},
    {V::equal, &A::cmeq},
    {V::greater, &A::cmgt, &A::cmhi},
    {V::greater_equal, &A::cmge, &A::cmhs},
    {V::lookup_bytes, &A::tbl},
    {V::even_lanes, &A::uzp1},
};

Binary instruction_for(V op, ir::Lane lane) {
    const Row* row = std::find_if(std::begin(rows), std::end(rows), [&](const Row& each) { return each.op == op; });
    if (row == std::end(rows)) return nullptr;
    return ir::is_float(lane) ? row->on_floats : ir::is_signed(lane) ? row->on_signed : row->on_unsigned;
}

}  // namespace

bool Selector::is_vector_op(Value value, V op) const { return ir::is_vector_op(at(value), op); }

bool Selector::is_filled(Value vector, uint8_t byte) const {
    const uint8_t* bytes = ir::constant_bytes(function_, vector);
    return bytes != nullptr && std::count(bytes, bytes + 16, byte) == 16;
}

unsigned Selector::mask_lane_size(Value vector, int depth) const {
    constexpr int deepest = 4;
    if (is_filled(vector, 0) || is_filled(vector, UINT8_MAX)) return 8;
    if (at(vector).op != Op::vector || depth > deepest) return 0;
    const ir::VectorOpcode opcode(number(vector));
    const std::span<const Value> operands = function_.operands(vector);
    switch (opcode.op()) {
    case V::equal:
    case V::greater:
    case V::greater_equal:
    case V::compare: return ir::size_of(opcode.lane());
    case V::bit_and:
    case V::bit_or:
    case V::bit_xor:
    case V::not_and: return std::min(mask_lane_size(operands[0], depth + 1), mask_lane_size(operands[1], depth + 1));
    default: return 0;
    }
}

Part Selector::apply(Lanewise instruction, unsigned lane_size, Part to, Part a, Part b) {
    const a64::VRegister v = lanes_of(lane_size);
    (encoded({to, a, b}).operator->()->*instruction)(v, v, v);
    return used(to.main.vreg);
}

Part Selector::apply(Unary instruction, a64::VRegister to_lanes, a64::VRegister from_lanes, Part to, Part a) {
    (encoded({to, a}).operator->()->*instruction)(to_lanes, from_lanes);
    return used(to.main.vreg);
}

/// A mask of the lanes whose top bit is set.
Part Selector::signs_of(Value vector, unsigned lane_size) {
    if (mask_lane_size(vector) >= lane_size) return use(vector);
    const Part signs = new_vector();
    encoded({signs, use(vector)})->cmlt(lanes_of(lane_size), lanes_of(lane_size), 0);
    return used(signs.main.vreg);
}

void Selector::select_bits(Part mask, Part if_set, Part if_clear) {
    emit(Idiom::select_bits, {result(), mask, if_set, if_clear}).reuses_source = true;
}

/// The instructions give false for unordered lanes, so the other conditions invert one.
void Selector::compare_float_lanes(Part to, Condition condition, unsigned lane_size, Part a, Part b) {
    if (condition == Condition::ne || ir::is_unsigned(condition)) {
        const Part opposite = new_vector();
        compare_float_lanes(opposite, ir::negate(condition, Type::f32), lane_size, a, b);
        return void(apply(&A::not_, lanes_of(1), lanes_of(1), to, used(opposite.main.vreg)));
    }
    if (condition == Condition::eq) return void(apply(&A::fcmeq, lane_size, to, a, b));
    if (condition == Condition::lt || condition == Condition::le) std::swap(a, b);
    if (condition == Condition::lt || condition == Condition::gt) return void(apply(&A::fcmgt, lane_size, to, a, b));
    apply(&A::fcmge, lane_size, to, a, b);
}

void Selector::select_lane_shift(const Inst& inst) {
    const ir::VectorOpcode opcode(inst.imm);
    const std::span<const Value> operands = function_.operands(current_);
    KILN_CHECK(operands.size() == 1);
    const a64::VRegister v = lanes_of(ir::size_of(opcode.lane()));
    const auto width = static_cast<int>(ir::size_of(opcode.lane()) * 8);
    const int count = std::min<int>(inst.aux, width);
    if (count == width && opcode.op() == V::shl) return encoded({result()})->movi(lanes_of(1), 0);
    const auto instruction = encoded({result(), use(operands[0])});
    if (count == 0 || opcode.op() == V::shl) return instruction->shl(v, v, count);
    opcode.op() == V::shr ? instruction->ushr(v, v, count) : instruction->sshr(v, v, count);
}

/// Gives each lane the weight of its bit, and adds them up.
void Selector::select_sign_bits(Value vector, unsigned lane_size) {
    uint8_t weights[16] = {};
    for (unsigned lane = 0; lane < 16 / lane_size; ++lane)
        weights[lane * lane_size] = static_cast<uint8_t>(1 << lane % 8);
    Part bits = apply(&A::and_, 1, new_vector(), signs_of(vector, lane_size), bytes_constant(weights));
    if (lane_size == 1) {
        for (int step = 0; step < 3; ++step) bits = apply(&A::addp, 1, new_vector(), bits, bits);
    } else {
        bits = apply(&A::addv, a64::h0, lanes_of(2), new_vector(), bits);
    }
    encoded({result(), bits})->umov(a64::w0, lanes_of(2), 0);
}

void Selector::select_vector(const Inst& inst) {
    const ir::VectorOpcode opcode(inst.imm);
    const V op = opcode.op();
    if (op == V::arm) return select_arm_instruction(inst);
    KILN_CHECK(op != V::x86 && inst.type != Type::v256);
    const ir::Lane lane = opcode.lane();
    const unsigned size = ir::size_of(lane);
    const a64::VRegister v = lanes_of(size);
    const std::span<const Value> operands = function_.operands(current_);
    const Value a = operands[0];
    const Value b = operands.size() > 1 ? operands[1] : ir::no_value;
    auto unary = [&](Unary instruction) { apply(instruction, v, v, result(), use(a)); };
    auto bitwise = [&](Lanewise instruction) { apply(instruction, 1, result(), use(a), use(b)); };
    if (op == V::equal && is_filled(b, 0)) return encoded({result(), use(a)})->cmeq(v, v, 0);
    if (op == V::sub && !ir::is_float(lane) && is_filled(a, 0)) return encoded({result(), use(b)})->neg(v, v);
    if (const Binary instruction = instruction_for(op, lane))
        return void(apply(instruction, size, result(), use(a), use(b)));
    switch (op) {
    case V::mul_low_halves: {
        const a64::VRegister halves = lanes_of(4, 8);
        const Part first = apply(&A::xtn, halves, v, new_vector(), use(a));
        const Part second = apply(&A::xtn, halves, v, new_vector(), use(b));
        return encoded({result(), first, second})->umull(v, halves, halves);
    }
    case V::fma: return encoded({result(Role::tied_def), tied_source(operands[2]), use(a), use(b)})->fmla(v, v, v);
    case V::abs: return unary(&A::abs);
    case V::sqrt: return unary(&A::fsqrt);
    case V::round: return unary(rounding_for(inst.aux));
    case V::min:
    case V::max: {
        // `fmin` and `fmax` would treat NaN and the zeros differently.
        const Part takes_first = new_vector();
        compare_float_lanes(takes_first, op == V::min ? Condition::lt : Condition::gt, size, use(a), use(b));
        return select_bits(used(takes_first.main.vreg), use(a), use(b));
    }
    case V::bit_and: return bitwise(&A::and_);
    case V::bit_or: return bitwise(&A::orr);
    case V::bit_xor:
        return is_filled(b, UINT8_MAX) ? encoded({result(), use(a)})->not_(lanes_of(1), lanes_of(1)) : bitwise(&A::eor);
    case V::not_and: return void(apply(&A::bic, 1, result(), use(b), use(a)));
    case V::shl:
    case V::shr:
    case V::sar: return select_lane_shift(inst);
    case V::compare: return compare_float_lanes(result(), inst.condition(), size, use(a), use(b));
    case V::select_by_sign: return select_bits(signs_of(operands[2], size), use(b), use(a));
    case V::select_bits: return select_bits(use(a), use(b), use(operands[2]));
    case V::sign_bits: return select_sign_bits(a, size);
    case V::disjoint: return set_from({Condition::ne, current_});
    case V::to_int32: return encoded({result(), use(a)})->fcvtzs(v, v);
    default: return select_lane_move(inst);
    }
}

/// The upper half of `imm` is the encoding, and a detail of 1 ties the first operand to the result.
void Selector::select_arm_instruction(const Inst& inst) {
    const bool is_tied = ir::VectorOpcode(inst.imm).detail() == 1;
    const std::span<const Value> operands = function_.operands(current_);
    emit(Idiom::word,
         {result(is_tied ? Role::tied_def : Role::def), is_tied ? tied_source(operands[0]) : use(operands[0])},
         static_cast<int64_t>(static_cast<uint64_t>(inst.imm) >> 32));
    for (Value each : operands.subspan(1)) append(use(each));
}

}  // namespace kiln::backend::arm64
