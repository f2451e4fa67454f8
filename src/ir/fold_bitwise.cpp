#include <algorithm>
#include <bit>
#include <utility>

#include "ir/folder.hpp"

namespace kiln::ir {

namespace {

/// A shift count modulo the width: `offset` plus or minus a value, which is none for a constant count.
struct Count {
    Value value;
    bool negated = false;
    uint64_t offset = 0;
};

/// If `inst` leaves the bits in `mask` unchanged, returns its operand; otherwise none.
Value beneath_mask(const Function& function, const Inst& inst, int64_t mask) {
    bool masks = inst.op == Op::bit_and && function.is_constant(inst.b()) && (function[inst.b()].imm & mask) == mask;
    return masks || has_any(inst.op, small_extension_op) ? inst.a() : no_value;
}

Count analyse_count(const Function& function, Value value, int64_t mask) {
    Count count{value};
    auto step = [&](Value rest, bool negate, int64_t offset) {
        count = {rest, count.negated != negate, count.offset + (count.negated ? -offset : offset)};
    };
    for (int depth = 0; depth < 6 && count.value != no_value; ++depth) {
        const Inst& inst = function[count.value];
        const Inst& left = function[inst.op == Op::sub || inst.op == Op::checked_sub ? inst.a() : no_value];
        const Inst& right = function[info(inst.op).arity == 2 ? inst.b() : no_value];
        bool constant = right.op == Op::constant;
        if (inst.op == Op::constant)
            step(no_value, false, inst.imm);
        else if (Value inner = beneath_mask(function, inst, mask))
            step(inner, false, 0);
        else if (constant && (inst.op == Op::add || inst.op == Op::checked_add))
            step(inst.a(), false, right.imm);
        else if (left.op == Op::constant)
            step(inst.b(), true, left.imm);
        else if (inst.op == Op::neg)
            step(inst.a(), true, 0);
        else if (inst.op == Op::bit_not)
            step(inst.a(), true, -1);
        else if (constant && inst.op == Op::bit_xor && (right.imm & mask) == mask)
            step(inst.a(), true, -1);
        else
            break;
    }
    return count;
}

}  // namespace

Value Folder::fold_and() {
    if (inst_.a() == inst_.b()) return inst_.a();
    if (b().op != Op::constant) return no_value;
    uint64_t mask = bits(inst_.b()), present = bits(inst_.a());
    if ((present & mask) == 0) return number(0);
    if ((present & ~mask) == 0) return inst_.a();
    if (with_constant(a(), Op::bit_and)) return become(Op::bit_and, a().a(), number(right(a()) & mask));
    if ((a().op == Op::zext8 && mask <= UINT8_MAX) || (a().op == Op::zext16 && mask <= UINT16_MAX)) {
        return become(Op::bit_and, a().a(), inst_.b());
    }
    return no_value;
}

Value Folder::fold_or_xor() {
    bool is_or = inst_.op == Op::bit_or;
    if (inst_.a() == inst_.b()) return is_or ? inst_.a() : number(0);
    if (b().op == Op::constant) {
        if (b().imm == 0) return inst_.a();
        if (b().imm == -1) return is_or ? inst_.b() : become(Op::bit_not, inst_.a());
        if (with_constant(a(), inst_.op)) {
            return become(inst_.op, a().a(), number(is_or ? right(a()) | b().imm : right(a()) ^ b().imm));
        }
        if (!is_or && b().imm == 1 && a().op == Op::compare) return become_compare(Condition::eq, inst_.a(), number(0));
        return no_value;
    }
    if (a().op != inst_.op) return fold_rotate(inst_.a(), inst_.b());
    // One half of a rotate may be inside a longer chain.
    const Inst chain = a();
    if (Value rotate = fold_rotate(chain.b(), inst_.b())) return become(inst_.op, chain.a(), rotate);
    if (Value rotate = fold_rotate(chain.a(), inst_.b())) return become(inst_.op, rotate, chain.b());
    return no_value;
}

/// Recognises a rotate: a left and a right shift of one value, combined by this instruction. Returns it, or none.
Value Folder::fold_rotate(Value first, Value second) {
    if (function_[first].op == Op::shr) std::swap(first, second);
    const Inst& up = function_[first];
    const Inst& down = function_[second];
    if (up.op != Op::shl || down.op != Op::shr || up.a() != down.a()) return no_value;
    int64_t mask = width_of(inst_.type) - 1;
    Count left = analyse_count(function_, up.b(), mask), right = analyse_count(function_, down.b(), mask);
    if (left.value != right.value || ((left.offset + right.offset) & mask) != 0) return no_value;
    // With a count of zero both halves are the whole value, which only `or` leaves as it is. A constant is never zero.
    if (left.value != no_value && (left.negated == right.negated || inst_.op != Op::bit_or)) return no_value;
    return left.negated ? build_.binary(Op::ror, up.a(), down.b()) : build_.binary(Op::rol, up.a(), up.b());
}

Value Folder::fold_shift() {
    int64_t mask = width_of(inst_.type) - 1;
    while (Value inner = beneath_mask(function_, b(), mask)) inst_.operands[1] = inner;
    if (is(inst_.a(), 0)) return inst_.a();
    if (inst_.op == Op::sar && is_non_negative(function_, inst_.a())) inst_.op = Op::shr;
    if (b().op != Op::constant) return no_value;
    int64_t count = b().imm & mask;
    if (count == 0) return inst_.a();
    if (count != b().imm) inst_.operands[1] = build_.i32(static_cast<int32_t>(count));
    if (inst_.op == Op::shr && bits(inst_.a()) >> count == 0) return number(0);
    return fold_shift_of_shift(count);
}

Value Folder::fold_shift_of_shift(int64_t count) {
    int64_t width = width_of(inst_.type);
    if (with_constant(a(), inst_.op)) {
        int64_t total = count + (right(a()) & (width - 1));
        if (inst_.op == Op::sar) total = std::min(total, width - 1);
        if (total >= width && (inst_.op == Op::shl || inst_.op == Op::shr)) return number(0);
        return become(inst_.op, a().a(), build_.i32(static_cast<int32_t>(total)));
    }
    if (inst_.op == Op::shr && with_constant(a(), Op::shl) && right(a()) == count) {
        return become(Op::bit_and, a().a(), number(mask_of(inst_.type) >> count));
    }
    return no_value;
}

}  // namespace kiln::ir
