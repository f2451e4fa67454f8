#include "ir/evaluate.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

namespace kiln::ir {

namespace {

using Result = std::optional<int64_t>;

template <class Real>
Real real_of(int64_t bits) {
    if constexpr (sizeof(Real) == 4)
        return std::bit_cast<float>(static_cast<uint32_t>(bits));
    else
        return std::bit_cast<double>(bits);
}

double widened(Type type, int64_t bits) { return type == Type::f32 ? real_of<float>(bits) : real_of<double>(bits); }
int64_t bits_of(float number) { return std::bit_cast<uint32_t>(number); }
int64_t bits_of(double number) { return std::bit_cast<int64_t>(number); }

template <class Integer>
Integer saturate(double number) {
    using Limits = std::numeric_limits<Integer>;
    if (std::isnan(number)) return 0;
    if (number <= static_cast<double>(Limits::min())) return Limits::min();
    return number >= static_cast<double>(Limits::max()) ? Limits::max() : static_cast<Integer>(number);
}

template <class Integer>
std::optional<Integer> checked(Op op, Integer a, Integer b) {
    Integer result;
    bool overflow = op == Op::checked_add   ? __builtin_add_overflow(a, b, &result)
                    : op == Op::checked_sub ? __builtin_sub_overflow(a, b, &result)
                                            : __builtin_mul_overflow(a, b, &result);
    return overflow ? std::nullopt : std::optional(result);
}

template <class Signed>
std::optional<Signed> integer(const Inst& inst, Signed a, Signed b) {
    using Unsigned = std::make_unsigned_t<Signed>;
    constexpr int width = sizeof(Signed) * 8;
    auto ua = static_cast<Unsigned>(a), ub = static_cast<Unsigned>(b);
    int count = static_cast<int>(b) & (width - 1);
    bool divisible = b != 0 && (b != -1 || a != std::numeric_limits<Signed>::min());
    switch (inst.op) {
    case Op::add: return ua + ub;
    case Op::sub: return ua - ub;
    case Op::mul: return ua * ub;
    case Op::div: return divisible ? std::optional<Signed>(a / b) : std::nullopt;
    case Op::rem: return divisible ? std::optional<Signed>(a % b) : std::nullopt;
    case Op::udiv: return b != 0 ? std::optional<Signed>(ua / ub) : std::nullopt;
    case Op::urem: return b != 0 ? std::optional<Signed>(ua % ub) : std::nullopt;
    case Op::mul_high: return (static_cast<__int128_t>(a) * b) >> width;
    case Op::umul_high: return (static_cast<__uint128_t>(ua) * ub) >> width;
    case Op::neg: return 0 - ua;
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::bit_not: return ~a;
    case Op::shl: return ua << count;
    case Op::shr: return ua >> count;
    case Op::sar: return a >> count;
    case Op::rol: return std::rotl(ua, count);
    case Op::ror: return std::rotr(ua, count);
    case Op::clz: return std::countl_zero(ua);
    case Op::ctz: return std::countr_zero(ua);
    case Op::popcount: return std::popcount(ua);
    case Op::byte_swap: return __builtin_bswap64(ua) >> (64 - width);
    case Op::checked_add:
    case Op::checked_sub:
    case Op::checked_mul:
        if (inst.aux != 0) return checked(inst.op, ua, ub);
        return checked(inst.op, a, b);
    default: return std::nullopt;
    }
}

template <class Real>
Real rounded(Rounding rounding, Real number) {
    switch (rounding) {
    case Rounding::down: return std::floor(number);
    case Rounding::up: return std::ceil(number);
    case Rounding::toward_zero: return std::trunc(number);
    default: return std::nearbyint(number);
    }
}

template <class Real>
Result real(const Inst& inst, Type from, int64_t a_bits, int64_t b_bits, int64_t c_bits) {
    Real a = real_of<Real>(a_bits), b = real_of<Real>(b_bits);
    switch (inst.op) {
    case Op::add: return bits_of(a + b);
    case Op::sub: return bits_of(a - b);
    case Op::mul: return bits_of(a * b);
    case Op::div: return bits_of(a / b);
    case Op::neg: return bits_of(-a);
    case Op::abs: return bits_of(std::fabs(a));
    case Op::sqrt: return bits_of(std::sqrt(a));
    case Op::round: return bits_of(rounded(Rounding{inst.aux}, a));
    case Op::fma: return bits_of(std::fma(a, b, real_of<Real>(c_bits)));
    case Op::int_to_float: return bits_of(static_cast<Real>(a_bits));
    case Op::uint_to_float: return bits_of(static_cast<Real>(static_cast<uint64_t>(a_bits)));
    case Op::float_to_float: return bits_of(static_cast<Real>(widened(from, a_bits)));
    default: return std::nullopt;
    }
}

}  // namespace

bool holds(Condition condition, Type type, int64_t a, int64_t b) {
    enum Outcome : uint8_t { less = 1, equal = 2, greater = 4 };
    constexpr uint8_t accepted[] = {equal,           less | greater, less,         less | equal, greater,
                                    greater | equal, less,           less | equal, greater,      greater | equal};
    auto order = [](auto x, auto y) { return x < y ? less : x > y ? greater : equal; };
    Outcome outcome = is_unsigned(condition) ? order(static_cast<uint64_t>(a), static_cast<uint64_t>(b)) : order(a, b);
    if (is_float(type)) {
        double x = widened(type, a), y = widened(type, b);
        if (std::isunordered(x, y)) return is_unsigned(condition) || condition == Condition::ne;
        outcome = order(x, y);
    }
    return (accepted[static_cast<size_t>(condition)] & outcome) != 0;
}

std::optional<int64_t> evaluate(const Inst& inst, Type from, int64_t a, int64_t b, int64_t c) {
    bool narrow = inst.type == Type::i32;
    switch (inst.op) {
    case Op::sext8: return static_cast<int8_t>(a);
    case Op::zext8: return static_cast<uint8_t>(a);
    case Op::sext16: return static_cast<int16_t>(a);
    case Op::zext16: return static_cast<uint16_t>(a);
    case Op::sext32:
    case Op::truncate: return static_cast<int32_t>(a);
    case Op::zext32: return static_cast<uint32_t>(a);
    case Op::float_to_int: return narrow ? saturate<int32_t>(widened(from, a)) : saturate<int64_t>(widened(from, a));
    case Op::float_to_uint:
        if (narrow) return static_cast<int32_t>(saturate<uint32_t>(widened(from, a)));
        return saturate<uint64_t>(widened(from, a));
    case Op::bitcast:
        if (narrow) return static_cast<int32_t>(a);
        return inst.type == Type::f32 ? static_cast<uint32_t>(a) : a;
    case Op::compare: return holds(inst.condition(), from, a, b);
    case Op::select: return a != 0 ? b : c;
    default: break;
    }
    switch (inst.type) {
    case Type::i32: return integer(inst, static_cast<int32_t>(a), static_cast<int32_t>(b));
    case Type::i64: return integer(inst, a, b);
    case Type::f32: return real<float>(inst, from, a, b, c);
    case Type::f64: return real<double>(inst, from, a, b, c);
    default: return std::nullopt;
    }
}

}  // namespace kiln::ir
