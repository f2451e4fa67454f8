#include "debugger/expressions/operators.hpp"

#include <algorithm>
#include <charconv>
#include <string>

#include "debugger/values/members.hpp"
#include "debugger/values/numbers.hpp"
#include "support/error.hpp"
#include "types/source_names.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/objects/objects.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::debugger {
namespace {

using Names = std::pair<std::string_view, std::string_view>;

constexpr Names unary_names[] = {
    {"-", "op_UnaryNegation"}, {"+", "op_UnaryPlus"}, {"!", "op_LogicalNot"}, {"~", "op_OnesComplement"}};

constexpr Names binary_names[] = {
    {"+", "op_Addition"},
    {"-", "op_Subtraction"},
    {"*", "op_Multiply"},
    {"/", "op_Division"},
    {"%", "op_Modulus"},
    {"&", "op_BitwiseAnd"},
    {"|", "op_BitwiseOr"},
    {"^", "op_ExclusiveOr"},
    {"<<", "op_LeftShift"},
    {">>", "op_RightShift"},
    {">>>", "op_UnsignedRightShift"},
    {"==", "op_Equality"},
    {"!=", "op_Inequality"},
    {"<", "op_LessThan"},
    {">", "op_GreaterThan"},
    {"<=", "op_LessThanOrEqual"},
    {">=", "op_GreaterThanOrEqual"},
};

std::optional<Value> call_operator(Workspace& workspace, std::span<const Names> names, std::string_view op,
                                   std::span<const Value> operands) {
    const auto entry = std::ranges::find(names, op, &Names::first);
    std::vector<Method*> overloads;
    for (const Value& operand : operands) {
        if (entry == names.end() || operand.is_null() || operand.type->is_primitive()) continue;
        for (Method* method : methods_named(operand.type, entry->second)) overloads.push_back(method);
    }
    return call_best(workspace, overloads, {}, operands);
}

std::string type_name(const Value& value) { return value.is_null() ? "null" : types::source_name(value.type); }

template <class T>
T parse_all(std::string_view digits, auto... base) {
    T result{};
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), result, base...);
    if (error != std::errc() || end != digits.data() + digits.size())
        fail("{} is not a number, or is too large", digits);
    return result;
}

Value parse_decimal(Workspace& workspace, std::string digits) {
    const size_t point = digits.find('.');
    const size_t scale = point == std::string::npos ? 0 : digits.erase(point, 1).size() - point;
    if (scale > 28) fail("a decimal has at most 28 places");
    const struct {
        uint32_t flags, high;
        uint64_t low;
    } bits{static_cast<uint32_t>(scale << 16), 0, parse_all<uint64_t>(digits)};
    return workspace.make(Known::decimal, bits);
}

Value parse_integer(Workspace& workspace, std::string_view digits, int base) {
    const std::string_view suffix = digits.substr(digits.find_last_not_of("ul") + 1);
    const auto number = parse_all<uint64_t>(digits.substr(0, digits.size() - suffix.size()), base);
    const bool is_unsigned = suffix.find('u') != std::string_view::npos,
               is_long = suffix.find('l') != std::string_view::npos;
    const Known type = number <= INT32_MAX && !is_unsigned && !is_long ? Known::i32
                       : number <= UINT32_MAX && !is_long              ? Known::u32
                       : number <= INT64_MAX && !is_unsigned           ? Known::i64
                                                                       : Known::u64;
    Value value = cast_number(workspace, workspace.make(Known::u64, number), workspace.known(type));
    value.is_literal = true;
    return value;
}

std::u16string_view chars_of(const Value& value) { return static_cast<vm::String*>(value.object())->view(); }

}  // namespace

Value parse_number(Workspace& workspace, std::string_view written) {
    std::string text;
    for (const char c : written) {
        if (c != '_') text += c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c;
    }
    if (text.starts_with("0x") || text.starts_with("0b"))
        return parse_integer(workspace, text.substr(2), text[1] == 'x' ? 16 : 2);
    const std::string before_suffix = text.substr(0, text.size() - 1);
    if (text.ends_with('m')) return parse_decimal(workspace, before_suffix);
    if (text.ends_with('f')) return workspace.make(Known::f32, parse_all<float>(before_suffix));
    if (text.find_first_of(".ed") == std::string::npos) return parse_integer(workspace, text, 10);
    return workspace.make(Known::f64, parse_all<double>(text.ends_with('d') ? before_suffix : text));
}

Value apply(Workspace& workspace, std::string_view op, const Value& operand) {
    if (op == "^") fail("^ can only count from the end of an array or a list");
    if (operand.is_null()) return {};
    if (op == "!" && operand.is(Known::boolean)) return workspace.make(Known::boolean, !truth_of(workspace, operand));
    if (is_numeric(operand.type)) return apply_to_number(workspace, op, operand);
    if (const std::optional<Value> result = call_operator(workspace, unary_names, op, {&operand, 1})) return *result;
    fail("the operator {} does not take {}", op, type_name(operand));
}

Value apply(Workspace& workspace, std::string_view op, const Value& left, const Value& right) {
    const auto boolean = [&](bool truth) { return workspace.make(Known::boolean, truth); };
    const bool is_equality = op == "==" || op == "!=";
    const auto equality = [&](bool is_same) { return boolean(is_same == (op == "==")); };
    if (is_numeric(left.type) && is_numeric(right.type)) return apply_to_numbers(workspace, op, left, right);
    if (op == "+" && (left.is(Known::string) || right.is(Known::string))) {
        const std::string start = to_string(workspace, left);
        return workspace.make_string(start + to_string(workspace, right));
    }
    if (left.is_null() || right.is_null()) {  // as the operators of `Nullable` are lifted
        if (is_equality) return equality(left.is_null() == right.is_null());
        return op == "<" || op == ">" || op == "<=" || op == ">=" ? boolean(false) : Value{};
    }
    if (is_equality && left.is(Known::string) && right.is(Known::string))
        return equality(chars_of(left) == chars_of(right));
    if (left.is(Known::boolean) && right.is(Known::boolean)) {
        const bool a = truth_of(workspace, left), b = truth_of(workspace, right);
        if (is_equality) return equality(a == b);
        if (op == "&" || op == "|" || op == "^") return boolean(op == "&" ? a && b : op == "|" ? a || b : a != b);
    }
    const Value operands[] = {left, right};
    if (const std::optional<Value> result = call_operator(workspace, binary_names, op, operands)) return *result;
    if (is_equality && left.type->is_reference() && right.type->is_reference())
        return equality(left.object() == right.object());
    fail("the operator {} does not take {} and {}", op, type_name(left), type_name(right));
}

bool truth_of(Workspace& workspace, const Value& given) {
    const Value value = workspace.actual(given);
    if (!value.is(Known::boolean)) fail("a bool is needed, not {}", type_name(value));
    return value.as<uint8_t>() != 0;
}

std::string to_string(Workspace& workspace, const Value& value) {
    if (value.is_null()) return {};
    Method* method = vm::corelib_method(workspace.thread.runtime, "System.Object", "ToString", 0);
    const Value text = value.is(Known::string) ? value : workspace.call(method, value);
    return vm::to_utf8(static_cast<vm::String*>(text.object()));
}

}  // namespace kiln::debugger
