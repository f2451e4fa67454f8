#include "opt/analysis/interval.hpp"

#include <bit>

namespace kiln::opt {

namespace {

struct Exact {
    Wide low;
    Wide high;
};

Exact product(Interval a, Wide b_low, Wide b_high) {
    auto [low, high] = std::minmax({a.low * b_low, a.low * b_high, a.high * b_low, a.high * b_high});
    return {low, high};
}

Exact exact_result(Op op, Interval a, Interval b) {
    if (op == Op::add || op == Op::checked_add) return {Wide{a.low} + b.low, Wide{a.high} + b.high};
    if (op == Op::sub || op == Op::checked_sub) return {Wide{a.low} - b.high, Wide{a.high} - b.low};
    return product(a, b.low, b.high);
}

Interval division_interval(const Inst& inst, Interval a, Interval b) {
    Interval all = Interval::all(inst.type);
    if (b.low < 0 || b.high == 0) return all;
    int64_t least = std::max<int64_t>(b.low, 1);
    switch (inst.op) {
    case Op::udiv:
        if (a.low < 0) return Interval::wrapped(0, mask_of(inst.type) / static_cast<uint64_t>(least), inst.type);
        [[fallthrough]];
    case Op::div: return {a.low / (a.low < 0 ? least : b.high), a.high / (a.high < 0 ? b.high : least)};
    case Op::rem: return {a.low < 0 ? 1 - b.high : 0, b.high - 1};
    default: return {0, b.high - 1};
    }
}

Interval shift_interval(const Inst& inst, Interval a, Interval b) {
    Interval all = Interval::all(inst.type);
    if (!b.is_within(0, width_of(inst.type) - 1)) b = {0, width_of(inst.type) - 1};
    if (inst.op == Op::shl) {
        auto [low, high] = product(a, Wide{1} << b.low, Wide{1} << b.high);
        return Interval::wrapped(low, high, inst.type);
    }
    if (inst.op == Op::shr && a.low < 0) {
        return b.low == 0 ? all : Interval{0, static_cast<int64_t>(mask_of(inst.type) >> b.low)};
    }
    return {a.low >> (a.low < 0 ? b.low : b.high), a.high >> (a.high < 0 ? b.high : b.low)};
}

Interval bitwise_interval(const Inst& inst, Interval a, Interval b) {
    if (a.low >= 0 && b.low >= 0) {
        if (inst.op == Op::bit_and) return {0, std::min(a.high, b.high)};
        return {0, static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(a.high | b.high) + 1) - 1)};
    }
    if (inst.op == Op::bit_and && (a.low >= 0 || b.low >= 0)) return {0, a.low >= 0 ? a.high : b.high};
    return Interval::all(inst.type);
}

Interval access_interval(Access access) {
    switch (access) {
    case Access::i8: return {INT8_MIN, INT8_MAX};
    case Access::u8: return {0, UINT8_MAX};
    case Access::i16: return {INT16_MIN, INT16_MAX};
    case Access::u16: return {0, UINT16_MAX};
    default: return Interval::all(type_of(access));
    }
}

Interval converted(Interval a, Interval target) { return a.is_within(target.low, target.high) ? a : target; }

}  // namespace

bool cannot_overflow(const Inst& inst, Interval a, Interval b) {
    auto [low, high] = exact_result(inst.op, a, b);
    if (inst.aux == 0) return Interval::fits(low, high, inst.type);
    return a.low >= 0 && b.low >= 0 && low >= 0 && high <= mask_of(inst.type);
}

Interval result_interval(const Inst& inst, Interval a, Interval b) {
    switch (inst.op) {
    case Op::add:
    case Op::sub:
    case Op::mul:
    case Op::checked_add:
    case Op::checked_sub:
    case Op::checked_mul: {
        auto [low, high] = exact_result(inst.op, a, b);
        if (has_any(inst.op, checked_op) && inst.aux == 0 && low <= max_of(inst.type) && high >= min_of(inst.type)) {
            low = std::max<Wide>(low, min_of(inst.type));
            high = std::min<Wide>(high, max_of(inst.type));
        }
        return Interval::wrapped(low, high, inst.type);
    }
    case Op::neg: return Interval::wrapped(-Wide{a.high}, -Wide{a.low}, inst.type);
    case Op::bit_not: return {~a.high, ~a.low};
    case Op::div:
    case Op::udiv:
    case Op::rem:
    case Op::urem: return division_interval(inst, a, b);
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor: return bitwise_interval(inst, a, b);
    case Op::shl:
    case Op::shr:
    case Op::sar: return shift_interval(inst, a, b);
    case Op::clz:
    case Op::ctz:
    case Op::popcount: return {0, width_of(inst.type)};
    case Op::sext8: return converted(a, access_interval(Access::i8));
    case Op::zext8: return converted(a, access_interval(Access::u8));
    case Op::sext16: return converted(a, access_interval(Access::i16));
    case Op::zext16: return converted(a, access_interval(Access::u16));
    case Op::sext32: return a;
    case Op::zext32: return converted(a, {0, UINT32_MAX});
    case Op::truncate: return converted(a, Interval::all(Type::i32));
    case Op::compare: return {0, 1};
    case Op::load: return inst.space == Space::length ? Interval{0, INT32_MAX} : access_interval(inst.access());
    default: return Interval::all(inst.type);
    }
}

}  // namespace kiln::opt
