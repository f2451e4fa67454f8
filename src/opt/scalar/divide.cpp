// Division by a constant as a multiplication by its reciprocal, after Granlund and Montgomery.

#include <bit>

#include "ir/fold.hpp"
#include "opt/passes.hpp"

namespace kiln::opt {

namespace {

/// For every x below 2^precision, x / divisor is x * multiplier >> shift.
struct Reciprocal {
    __uint128_t multiplier;
    int shift;
};

Reciprocal reciprocal_of(uint64_t divisor, int precision, int least_shift) {
    for (int shift = least_shift;; ++shift) {
        __uint128_t power = __uint128_t{1} << shift, multiplier = power / divisor + 1;
        if (multiplier * divisor - power <= power >> precision) return {multiplier, shift};
    }
}

class Divider : Builder {
public:
    using Builder::Builder;

    bool rewrite_block(BlockId at) {
        bool found = false;
        for (Value value : function.blocks[at].insts) found |= is_by_constant(function[value]);
        if (!found) return false;
        block = at;
        for (Value value : take_instructions(function, block, buffer_)) {
            resolve_operands(function, value);
            site = function[value].site;
            if (is_by_constant(function[value]))
                replace(function, value, expand(function[value]));
            else
                function.blocks[block].insts.push_back(function.arena, value);
        }
        return true;
    }

private:
    static bool is_signed(const Inst& inst) { return inst.op == Op::div || inst.op == Op::rem; }

    bool is_by_constant(const Inst& inst) const {
        if (!has_any(inst.op, division_op) || !is_integer(inst.type) || !function.is_constant(inst.b())) {
            return false;
        }
        int64_t divisor = function[inst.b()].imm;
        return divisor > 1 || (is_signed(inst) && divisor < -1 && divisor != min_of(inst.type));
    }

    Value expand(Inst inst) {
        int64_t divisor = function[inst.b()].imm, magnitude = divisor < 0 ? -divisor : divisor;
        Value quotient =
            is_signed(inst) ? signed_quotient(inst.a(), magnitude) : unsigned_quotient(inst.a(), magnitude);
        if (inst.op == Op::div || inst.op == Op::udiv) return divisor < 0 ? unary(Op::neg, quotient) : quotient;
        return binary(Op::sub, inst.a(), binary(Op::mul, quotient, integer(inst.type, magnitude)));
    }

    Value shift(Op op, Value value, int count) { return binary(op, value, i32(count)); }
    Value low_word(__uint128_t number) { return i64(static_cast<int64_t>(number)); }

    Value signed_quotient(Value x, uint64_t divisor) {
        auto width = static_cast<int>(width_of(type_of(x)));
        Value sign = shift(Op::sar, x, width - 1);
        if (std::has_single_bit(divisor)) {
            int count = std::countr_zero(divisor);
            return shift(Op::sar, binary(Op::add, x, shift(Op::shr, count == 1 ? x : sign, width - count)), count);
        }
        auto [multiplier, count] = reciprocal_of(divisor, width - 1, width);
        if (width == 32) {
            Value product = binary(Op::mul, emit(Op::sext32, Type::i64, x), low_word(multiplier));
            return binary(Op::sub, emit(Op::truncate, Type::i32, shift(Op::sar, product, count)), sign);
        }
        Value high = binary(Op::mul_high, x, low_word(multiplier));
        if (multiplier > INT64_MAX) high = binary(Op::add, high, x);
        return binary(Op::sub, shift(Op::sar, high, count - 64), sign);
    }

    Value unsigned_quotient(Value x, uint64_t divisor) {
        int precision = std::bit_width(possible_bits(function, x));
        if (type_of(x) == Type::i32) {
            auto [multiplier, count] = reciprocal_of(divisor, precision, precision);
            Value wide = emit(Op::zext32, Type::i64, x);
            if (multiplier << precision <= UINT64_MAX) {
                return emit(Op::truncate, Type::i32,
                            shift(Op::shr, binary(Op::mul, wide, low_word(multiplier)), count));
            }
            return emit(Op::truncate, Type::i32, binary(Op::umul_high, wide, low_word(UINT64_MAX / divisor + 1)));
        }
        auto [multiplier, count] = reciprocal_of(divisor, precision, 64);
        if (multiplier > UINT64_MAX && divisor % 2 == 0 && !std::has_single_bit(divisor)) {
            // With fewer bits to divide, the multiplier fits.
            const int twos = std::countr_zero(divisor);
            const Reciprocal odd = reciprocal_of(divisor >> twos, precision - twos, 64);
            return shift(Op::shr, binary(Op::umul_high, shift(Op::shr, x, twos), low_word(odd.multiplier)),
                         odd.shift - 64);
        }
        Value high = binary(Op::umul_high, x, low_word(multiplier));
        if (multiplier <= UINT64_MAX) return shift(Op::shr, high, count - 64);
        // The multiplier has 65 bits: add x, halved so that nothing carries.
        return shift(Op::shr, binary(Op::add, shift(Op::shr, binary(Op::sub, x, high), 1), high), count - 65);
    }

    ArenaVector<Value> buffer_;
};

}  // namespace

void expand_divisions(Context& context) {
    if (!has_divisions(context.function)) return;
    Divider divider(context.function);
    bool changed = false;
    for (BlockId block : context.blocks()) changed |= divider.rewrite_block(block);
    if (!changed) return;
    resolve_all(context);
    context.needs_simplifying = true;
}

}  // namespace kiln::opt
