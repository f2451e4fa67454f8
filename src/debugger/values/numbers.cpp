#include "debugger/values/numbers.hpp"

#include <cmath>
#include <limits>
#include <type_traits>

#include "support/error.hpp"
#include "types/source_names.hpp"

namespace kiln::debugger {
namespace {

using types::ElementType;

/// Calls `visit(T{})` with the C++ type of a number.
template <class Visit>
auto for_number(const Type* type, Visit visit) {
    switch (type->storage()) {
    case ElementType::i1: return visit(int8_t{});
    case ElementType::boolean:
    case ElementType::u1: return visit(uint8_t{});
    case ElementType::i2: return visit(int16_t{});
    case ElementType::char_:
    case ElementType::u2: return visit(uint16_t{});
    case ElementType::i4: return visit(int32_t{});
    case ElementType::u4: return visit(uint32_t{});
    case ElementType::i:
    case ElementType::i8: return visit(int64_t{});
    case ElementType::r4: return visit(float{});
    case ElementType::r8: return visit(double{});
    default: return visit(uint64_t{});
    }
}

bool is_real(const Type* type) { return type->is(Known::f32) || type->is(Known::f64); }

bool is_signed(const Type* type) {
    return for_number(type, []<class T>(T) { return std::is_signed_v<T>; });
}

size_t size_of(const Type* type) {
    return for_number(type, []<class T>(T) { return sizeof(T); });
}

double real_of(const Value& value) {
    return for_number(value.type, [&]<class T>(T) { return static_cast<double>(value.as<T>()); });
}

/// .NET saturates, by way of `int` for the smaller types.
template <class T>
T truncate(double real) {
    using Limits = std::numeric_limits<std::conditional_t<(sizeof(T) < 4), int32_t, T>>;
    if (std::isnan(real)) return 0;
    if (real <= static_cast<double>(Limits::min())) return static_cast<T>(Limits::min());
    if (real >= static_cast<double>(Limits::max())) return static_cast<T>(Limits::max());
    return static_cast<T>(static_cast<decltype(Limits::max())>(real));
}

/// The type in which an operator works, by binary numeric promotion.
Type* promoted(Workspace& workspace, const Value& a, const Value& b) {
    const auto fits = [](const Value& value, Type* type) {
        return widens_to(
            {value.type->is_enum() ? value.type->element() : value.type, value.address, false, value.is_literal}, type);
    };
    for (const Known known : {Known::i32, Known::u32, Known::native_int, Known::native_uint, Known::i64, Known::u64,
                              Known::f32, Known::f64}) {
        Type* type = workspace.known(known);
        const bool needs_own = known != Known::i32 && known != Known::i64;
        if (needs_own && a.type->storage() != type->storage() && b.type->storage() != type->storage()) continue;
        if (fits(a, type) && fits(b, type)) return type;
    }
    fail("no operator takes {} and {}", types::source_name(a.type), types::source_name(b.type));
}

template <class T>
std::optional<bool> compare(std::string_view op, T a, T b) {
    if (op == "==") return a == b;
    if (op == "!=") return a != b;
    if (op == "<") return a < b;
    if (op == ">") return a > b;
    if (op == "<=") return a <= b;
    if (op == ">=") return a >= b;
    return std::nullopt;
}

template <class T>
T compute(std::string_view op, T a, T b) {
    if constexpr (std::is_floating_point_v<T>) {
        if (op == "+") return a + b;
        if (op == "-") return a - b;
        if (op == "*") return a * b;
        if (op == "/") return a / b;
        if (op == "%") return std::fmod(a, b);
    } else {
        const auto x = static_cast<uint64_t>(a), y = static_cast<uint64_t>(b);
        const unsigned count = y & (sizeof(T) * 8 - 1);
        if (op == "+") return static_cast<T>(x + y);
        if (op == "-") return static_cast<T>(x - y);
        if (op == "*") return static_cast<T>(x * y);
        if (op == "&") return a & b;
        if (op == "|") return a | b;
        if (op == "^") return a ^ b;
        if (op == "<<") return static_cast<T>(x << count);
        if (op == ">>") return a >> count;
        if (op == ">>>") return static_cast<T>(static_cast<std::make_unsigned_t<T>>(a) >> count);
        if (b == 0) fail("threw System.DivideByZeroException");
        if (std::is_signed_v<T> && a == std::numeric_limits<T>::min() && b == static_cast<T>(-1))
            fail("threw System.OverflowException");
        return op == "/" ? a / b : a % b;
    }
    fail("the operator {} does not take a floating-point number", op);
}

}  // namespace

bool is_numeric(const Type* type) {
    return type != nullptr && (type->is_primitive() || type->is_enum()) && !type->is(Known::boolean);
}

bool is_integral(const Type* type) { return is_numeric(type) && !is_real(type); }

int64_t integer_of(const Value& value) {
    return for_number(value.type, [&]<class T>(T) { return static_cast<int64_t>(value.as<T>()); });
}

bool widens_to(const Value& value, const Type* type) {
    const Type* from = value.type;
    if (from == type) return true;
    if (!is_numeric(from) || !is_numeric(type) || from->is_enum() || type->is(Known::char_)) return false;
    if (type->is_enum()) return value.is_literal && is_integral(from) && integer_of(value) == 0;
    if (is_real(type)) return !from->is(Known::f64);
    if (is_real(from)) return false;
    if (value.is_literal && (from->is(Known::i32) || (from->is(Known::i64) && type->is(Known::u64)))) {
        const int64_t number = integer_of(value);
        return (number >= 0 || is_signed(type)) &&
               for_number(type, [&]<class T>(T) { return static_cast<int64_t>(static_cast<T>(number)) == number; });
    }
    if (is_signed(from) && !is_signed(type)) return false;
    const bool is_native = from->is(Known::native_int) || from->is(Known::native_uint) || from->is(Known::char_);
    return size_of(from) < size_of(type) ||
           (is_native && size_of(from) == size_of(type) && is_signed(from) == is_signed(type));
}

Value cast_number(Workspace& workspace, const Value& value, Type* type) {
    return for_number(type, [&]<class T>(T result) {
        if constexpr (std::is_floating_point_v<T>) {
            result = for_number(value.type, [&]<class From>(From) { return static_cast<T>(value.as<From>()); });
        } else {
            result = is_real(value.type) ? truncate<T>(real_of(value)) : static_cast<T>(integer_of(value));
        }
        return workspace.copy(type, &result);
    });
}

Value apply_to_number(Workspace& workspace, std::string_view op, const Value& operand) {
    if (op == "!") fail("the operator ! takes a bool");
    Value result = cast_number(workspace, operand, promoted(workspace, operand, operand));
    if (op == "-" && is_real(result.type)) {
        result = cast_number(workspace, workspace.make(Known::f64, -real_of(result)), result.type);
    } else if (op == "-") {
        result = apply_to_numbers(workspace, "-", workspace.make<int32_t>(Known::i32, 0), result);
    } else if (op == "~") {
        result = apply_to_numbers(workspace, "^", result,
                                  cast_number(workspace, workspace.make<int32_t>(Known::i32, -1), result.type));
    }
    if (operand.type->is_enum()) return cast_number(workspace, result, operand.type);
    result.is_literal = operand.is_literal;
    return result;
}

Value apply_to_numbers(Workspace& workspace, std::string_view op, const Value& left, const Value& right) {
    const bool is_shift = op.starts_with("<<") || op.starts_with(">>");
    Type* type = promoted(workspace, left, is_shift ? left : right);
    const Value a = cast_number(workspace, left, type), b = cast_number(workspace, right, type);
    return for_number(type, [&]<class T>(T) {
        if (const std::optional<bool> holds = compare(op, a.as<T>(), b.as<T>()))
            return workspace.make(Known::boolean, *holds);
        const T computed = compute(op, a.as<T>(), b.as<T>());
        Value result = workspace.copy(type, &computed);
        result.is_literal = left.is_literal && right.is_literal;
        Type* enumeration = left.type->is_enum() ? left.type : right.type->is_enum() ? right.type : nullptr;
        const bool is_distance = op == "-" && left.type == right.type;
        return enumeration != nullptr && !is_distance ? cast_number(workspace, result, enumeration) : result;
    });
}

}  // namespace kiln::debugger
