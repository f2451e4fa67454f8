// The interpreter's handlers for arithmetic and conversions.

#include <bit>
#include <cmath>
#include <limits>

#include "interp/step.hpp"

namespace kiln::interp::handlers {

namespace {

using ir::Op;

template <class T>
constexpr unsigned width = sizeof(T) * 8;

template <class T, class Operation>
Ip apply_unary(Ip ip, std::byte* base) {
    return give(ip, base, Operation{}(read<T>(base, ip->a)));
}

template <class T, bool immediate, class Operation, class Second>
Ip apply_binary(Ip ip, std::byte* base) {
    return give<T>(ip, base, Operation{}(read<T>(base, ip->a), second_operand<Second, immediate>(ip, base)));
}

template <class T, bool immediate, class Operation>
Ip apply_checked(Ip ip, std::byte* base) {
    T result;
    if (Operation{}(read<T>(base, ip->a), second_operand<T, immediate>(ip, base), result)) [[unlikely]] {
        return trap(ip, base, ir::Trap::overflow);
    }
    return give(ip, base, result);
}

// These turn a lambda into the handler that applies it.

template <class Operation>
Handler on_integer(ir::Type type, Operation) {
    return for_integer(type, []<class T>(T) -> Handler { return apply_unary<T, Operation>; });
}

template <class Operation>
Handler on_float(ir::Type type, Operation) {
    return for_float(type, []<class T>(T) -> Handler { return apply_unary<T, Operation>; });
}

template <class T, class Operation>
Handler on(Operation) {
    return apply_unary<T, Operation>;
}

template <bool is_shift = false, class Operation>
Handler on_integers(ir::Type type, bool immediate, Operation) {
    return for_integer(type, [immediate]<class T>(T) -> Handler {
        using Second = std::conditional_t<is_shift, uint32_t, T>;
        return immediate ? apply_binary<T, true, Operation, Second> : apply_binary<T, false, Operation, Second>;
    });
}

template <class Operation>
Handler on_scalars(ir::Type type, bool immediate, Operation operation) {
    if (ir::is_integer(type)) return on_integers(type, immediate, operation);
    return for_float(type, []<class T>(T) -> Handler { return apply_binary<T, false, Operation, T>; });
}

template <class Operation>
Handler checked(const ir::Inst& inst, bool immediate, Operation) {
    auto pick = [immediate]<class T>(T) -> Handler {
        return immediate ? apply_checked<T, true, Operation> : apply_checked<T, false, Operation>;
    };
    return for_integer(inst.type, [&](auto zero) { return inst.aux != 0 ? pick(zero) : pick(as_signed(zero)); });
}

template <class T>
T high_product(T a, T b) {
    __extension__ using Wide = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;
    return static_cast<T>(Wide{a} * b >> width<T>);
}

template <class To, class From>
To saturate(From value) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    return value >= static_cast<From>(Limits::max()) ? Limits::max() : static_cast<To>(value);
}

Handler rounding(const ir::Inst& inst) {
    switch (static_cast<ir::Rounding>(inst.aux)) {
    case ir::Rounding::nearest_even: return on_float(inst.type, [](auto a) { return std::nearbyint(a); });
    case ir::Rounding::down: return on_float(inst.type, [](auto a) { return std::floor(a); });
    case ir::Rounding::up: return on_float(inst.type, [](auto a) { return std::ceil(a); });
    case ir::Rounding::toward_zero: return on_float(inst.type, [](auto a) { return std::trunc(a); });
    }
    KILN_UNREACHABLE();
}

Handler conversion(Op op, ir::Type to, ir::Type from) {
    switch (op) {
    case Op::sext8: return on<int8_t>([](int32_t a) { return a; });
    case Op::zext8: return on<uint8_t>([](uint32_t a) { return a; });
    case Op::sext16: return on<int16_t>([](int32_t a) { return a; });
    case Op::zext16: return on<uint16_t>([](uint32_t a) { return a; });
    case Op::sext32: return on<int32_t>([](int64_t a) { return a; });
    case Op::zext32:
    case Op::truncate: return move(ir::Type::i32);
    case Op::bitcast: return move(to);
    case Op::int_to_float:
        return for_float(to, [&]<class To>(To) { return on_integer(from, [](auto a) { return To(as_signed(a)); }); });
    case Op::uint_to_float:
        return for_float(to, [&]<class To>(To) { return on_integer(from, [](auto a) { return To(a); }); });
    case Op::float_to_int:
        return for_integer(to, [&]<class To>(To) {
            return on_float(from, [](auto a) { return saturate<std::make_signed_t<To>>(a); });
        });
    case Op::float_to_uint:
        return for_integer(to, [&]<class To>(To) { return on_float(from, [](auto a) { return saturate<To>(a); }); });
    case Op::float_to_float:
        return for_float(to, [&]<class To>(To) { return on_float(from, [](auto a) { return To(a); }); });
    default: fail("the interpreter cannot run the instruction '{}'", ir::info(op).name);
    }
}

template <class Pick>
Handler for_width(ir::Type type, Pick pick) {
    switch (type) {
    case ir::Type::i32:
    case ir::Type::f32: return pick(uint32_t{});
    case ir::Type::v128: return pick(Vector<16>{});
    case ir::Type::v256: return pick(Vector<32>{});
    default: return pick(uint64_t{});
    }
}

template <class T>
Ip choose(Ip ip, std::byte* base) {
    return give(ip, base, read<T>(base, read<uint32_t>(base, ip->a) != 0 ? ip->b : ip->c));
}

template <class T>
Ip multiply_add(Ip ip, std::byte* base) {
    return give(ip, base, std::fma(read<T>(base, ip->a), read<T>(base, ip->b), read<T>(base, ip->c)));
}

}  // namespace

Handler unary(const ir::Inst& inst, ir::Type operand) {
    ir::Type type = inst.type;
    constexpr auto negate = [](auto a) { return -a; };
    switch (inst.op) {
    case Op::neg: return ir::is_float(type) ? on_float(type, negate) : on_integer(type, negate);
    case Op::bit_not: return on_integer(type, [](auto a) { return ~a; });
    case Op::clz: return on_integer(operand, [](auto a) { return std::countl_zero(a); });
    case Op::ctz: return on_integer(operand, [](auto a) { return std::countr_zero(a); });
    case Op::popcount: return on_integer(operand, [](auto a) { return std::popcount(a); });
    case Op::byte_swap: return on_integer(type, []<class T>(T a) { return __builtin_bswap64(a) >> (64 - width<T>); });
    case Op::abs: return on_float(type, [](auto a) { return std::fabs(a); });
    case Op::sqrt: return on_float(type, [](auto a) { return std::sqrt(a); });
    case Op::round: return rounding(inst);
    default: return conversion(inst.op, type, operand);
    }
}

Handler binary(const ir::Inst& inst, bool immediate) {
    auto scalars = [&](auto operation) { return on_scalars(inst.type, immediate, operation); };
    auto integers = [&](auto operation) { return on_integers(inst.type, immediate, operation); };
    auto shift = [&](auto operation) { return on_integers<true>(inst.type, immediate, operation); };
    auto overflows = [&](auto operation) { return checked(inst, immediate, operation); };
    switch (inst.op) {
    case Op::add: return scalars([](auto a, auto b) { return a + b; });
    case Op::sub: return scalars([](auto a, auto b) { return a - b; });
    case Op::mul: return scalars([](auto a, auto b) { return a * b; });
    case Op::div: return scalars([](auto a, auto b) { return as_signed(a) / as_signed(b); });
    case Op::udiv: return integers([](auto a, auto b) { return a / b; });
    case Op::rem: return integers([](auto a, auto b) { return as_signed(a) % as_signed(b); });
    case Op::urem: return integers([](auto a, auto b) { return a % b; });
    case Op::mul_high: return integers([](auto a, auto b) { return high_product(as_signed(a), as_signed(b)); });
    case Op::umul_high: return integers([](auto a, auto b) { return high_product(a, b); });
    case Op::bit_and: return integers([](auto a, auto b) { return a & b; });
    case Op::bit_or: return integers([](auto a, auto b) { return a | b; });
    case Op::bit_xor: return integers([](auto a, auto b) { return a ^ b; });
    case Op::shl: return shift([]<class T>(T a, uint32_t b) { return a << b % width<T>; });
    case Op::shr: return shift([]<class T>(T a, uint32_t b) { return a >> b % width<T>; });
    case Op::sar: return shift([]<class T>(T a, uint32_t b) { return as_signed(a) >> b % width<T>; });
    case Op::rol: return shift([]<class T>(T a, uint32_t b) { return std::rotl(a, static_cast<int>(b % width<T>)); });
    case Op::ror: return shift([]<class T>(T a, uint32_t b) { return std::rotr(a, static_cast<int>(b % width<T>)); });
    case Op::checked_add: return overflows([](auto a, auto b, auto& to) { return __builtin_add_overflow(a, b, &to); });
    case Op::checked_sub: return overflows([](auto a, auto b, auto& to) { return __builtin_sub_overflow(a, b, &to); });
    case Op::checked_mul: return overflows([](auto a, auto b, auto& to) { return __builtin_mul_overflow(a, b, &to); });
    default: fail("the interpreter cannot run the instruction '{}'", ir::info(inst.op).name);
    }
}

Handler fused_multiply_add(ir::Type type) {
    return for_float(type, []<class T>(T) -> Handler { return multiply_add<T>; });
}

Handler select(ir::Type type) {
    return for_width(type, []<class T>(T) -> Handler { return choose<T>; });
}

Handler move(ir::Type type) {
    return for_width(type, []<class T>(T) { return on<T>([](T a) { return a; }); });
}

Ip constant(Ip ip, std::byte* base) { return give(ip, base, ip->wide<uint64_t>()); }

}  // namespace kiln::interp::handlers
