#include <bit>
#include <utility>

#include "ir/evaluate.hpp"
#include "ir/folder.hpp"

namespace kiln::ir {

Value Folder::fold_add() {
    if (b().op == Op::constant) {
        if (b().imm == 0) return inst_.a();
        if (with_constant(a(), Op::add)) {
            const Value base = a().a();
            return become(Op::add, base, sum_of(a().b(), inst_.b(), Symbol::none));
        }
        if (a().op == Op::sub && function_.is_constant(a().a())) {
            const Value subtrahend = a().b();
            return become(Op::sub, sum_of(a().a(), inst_.b(), Symbol::none), subtrahend);
        }
        return no_value;
    }
    if (b().op == Op::neg) return become(Op::sub, inst_.a(), b().a());
    if (a().op == Op::sub && a().b() == inst_.b()) return a().a();
    if (b().op == Op::sub && b().b() == inst_.a()) return b().a();
    // Reassociates (x + c) + y to (x + y) + c, so that a load can absorb c as its displacement. Both c and y are
    // non-negative, so x + y still points into the object.
    if (inst_.type == Type::i64 && with_constant(a(), Op::add) && right(a()) > 0 && right(a()) < null_page_size &&
        is_non_negative(function_, inst_.b())) {
        Value offset = a().b();
        return become(Op::add, build_.binary(Op::add, a().a(), inst_.b()), offset);
    }
    return fold_rotate(inst_.a(), inst_.b());
}

Value Folder::fold_sub() {
    if (b().op == Op::constant) return become(Op::add, inst_.a(), number(0 - static_cast<uint64_t>(b().imm)));
    if (inst_.a() == inst_.b()) return number(0);
    if (is(inst_.a(), 0)) return become(Op::neg, inst_.b());
    if (b().op == Op::neg) return become(Op::add, inst_.a(), b().a());
    if (a().op == Op::add && a().a() == inst_.b()) return a().b();
    if (a().op == Op::add && a().b() == inst_.b()) return a().a();
    if (b().op == Op::sub && b().a() == inst_.a()) return b().b();
    if (b().op == Op::add && b().a() == inst_.a()) return become(Op::neg, b().b());
    if (a().op == Op::add && b().op == Op::add && a().a() == b().a()) return become(Op::sub, a().b(), b().b());
    if (a().op == Op::constant && with_constant(b(), Op::add) && !function_.may_be_address(b().b())) {
        return become(Op::sub, number(static_cast<uint64_t>(a().imm) - right(b())), b().a());
    }
    return no_value;
}

Value Folder::fold_mul() {
    if (b().op != Op::constant) return no_value;
    uint64_t factor = bits(inst_.b());
    if (factor == 0) return number(0);
    if (b().imm == -1) return become(Op::neg, inst_.a());
    if (with_constant(a(), Op::mul)) return become(Op::mul, a().a(), number(right(a()) * factor));
    return std::has_single_bit(factor) ? become(Op::shl, inst_.a(), build_.i32(std::countr_zero(factor))) : no_value;
}

Value Folder::fold_division() {
    if (b().op != Op::constant) return no_value;
    bool quotient = inst_.op == Op::div || inst_.op == Op::udiv;
    if (b().imm == 1) return quotient ? inst_.a() : number(0);
    if (inst_.op == Op::div || inst_.op == Op::rem) {
        if (b().imm <= 0 || !is_non_negative(function_, inst_.a())) return no_value;
        return become(quotient ? Op::udiv : Op::urem, inst_.a(), inst_.b());
    }
    uint64_t divisor = bits(inst_.b());
    if (bits(inst_.a()) < divisor) return quotient ? number(0) : inst_.a();
    if (!std::has_single_bit(divisor)) return no_value;
    if (quotient) return become(Op::shr, inst_.a(), build_.i32(std::countr_zero(divisor)));
    return become(Op::bit_and, inst_.a(), number(divisor - 1));
}

Value Folder::fold_checked() {
    if (is(inst_.b(), inst_.op == Op::checked_mul ? 1 : 0)) return inst_.a();
    if (!is_non_negative(function_, inst_.a()) || !is_non_negative(function_, inst_.b())) return no_value;
    if (inst_.op == Op::checked_sub) return inst_.aux == 0 ? become(Op::sub, inst_.a(), inst_.b()) : no_value;
    if (!evaluate(inst_, inst_.type, static_cast<int64_t>(bits(inst_.a())), static_cast<int64_t>(bits(inst_.b())))) {
        return no_value;
    }
    return become(inst_.op == Op::checked_add ? Op::add : Op::mul, inst_.a(), inst_.b());
}

Value Folder::fold_real() {
    if (inst_.op == Op::neg) return a().op == Op::neg ? a().a() : no_value;
    if ((inst_.op != Op::mul && inst_.op != Op::div) || b().op != Op::constant) return no_value;
    double factor =
        inst_.type == Type::f32 ? std::bit_cast<float>(static_cast<uint32_t>(b().imm)) : std::bit_cast<double>(b().imm);
    if (factor == 1) return inst_.a();
    // The reciprocal of a power of two is exact, in this range for both types.
    bool power_of_two = std::bit_cast<uint64_t>(factor) << 12 == 0 && factor >= 0x1p-100 && factor <= 0x1p100;
    if (inst_.op == Op::div && power_of_two) return become(Op::mul, inst_.a(), build_.real(inst_.type, 1 / factor));
    return no_value;
}

Value Folder::fold_narrowing() {
    bool is_byte = inst_.op == Op::sext8 || inst_.op == Op::zext8;
    bool is_signed = inst_.op == Op::sext8 || inst_.op == Op::sext16;
    uint64_t mask = is_byte ? UINT8_MAX : UINT16_MAX;
    if (a().op == inst_.op || bits(inst_.a()) <= (is_signed ? mask >> 1 : mask)) return inst_.a();
    if (is_signed && a().op == Op::load && (a().access() == Access::i8 || (!is_byte && a().access() == Access::i16))) {
        return inst_.a();
    }
    bool keeps_these_bits = a().op == Op::sext16 || a().op == Op::zext16 ||
                            (is_byte && (a().op == Op::sext8 || a().op == Op::zext8)) ||
                            (with_constant(a(), Op::bit_and) && (right(a()) & mask) == mask);
    return keeps_these_bits ? become(inst_.op, a().a()) : no_value;
}

Value Folder::fold_conversion() {
    auto is_extension = [](const Inst& inst) { return inst.op == Op::sext32 || inst.op == Op::zext32; };
    switch (inst_.op) {
    case Op::sext32: return is_non_negative(function_, inst_.a()) ? become(Op::zext32, inst_.a()) : no_value;
    case Op::zext32: return a().op == Op::truncate && bits(a().a()) <= UINT32_MAX ? a().a() : no_value;
    case Op::truncate: return is_extension(a()) ? a().a() : no_value;
    case Op::int_to_float: return a().op == Op::sext32 ? become(Op::int_to_float, a().a()) : no_value;
    case Op::uint_to_float:
        return is_non_negative(function_, inst_.a()) ? become(Op::int_to_float, inst_.a()) : no_value;
    default:
        if (a().type == inst_.type) return inst_.a();
        return a().op == Op::float_to_float && inst_.type == Type::f32 ? a().a() : no_value;
    }
}

}  // namespace kiln::ir
