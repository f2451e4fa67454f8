#include "debugger/views/display.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "debugger/expressions/evaluator.hpp"
#include "debugger/expressions/operators.hpp"
#include "debugger/values/members.hpp"
#include "debugger/values/numbers.hpp"
#include "support/error.hpp"
#include "support/unicode.hpp"
#include "types/dispatch.hpp"
#include "types/source_names.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/objects/objects.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::debugger {
namespace {

constexpr size_t longest_string = 32'000;
constexpr unsigned deepest = 4;

constinit thread_local unsigned depth = 0;

std::string quoted(std::u16string_view text, char quote) {
    constexpr std::u16string_view special{u"\0\a\b\f\n\r\t\v\\", 9};
    std::string out(1, quote);
    for (std::u16string_view rest = text.substr(0, longest_string); !rest.empty();) {
        const char32_t c = unicode::take_utf16(rest);
        if (const size_t index = c < 128 ? special.find(static_cast<char16_t>(c)) : special.npos;
            index != special.npos) {
            (out += '\\') += "0abfnrtv\\"[index];
        } else if (c < ' ' || (c >= 0x7F && c < 0xA0) || (c >= 0xD800 && c < 0xE000)) {
            out += fmt::format("\\u{:04x}", static_cast<uint32_t>(c));
        } else {
            if (c == static_cast<char32_t>(quote)) out += '\\';
            unicode::append_utf8(out, c);
        }
    }
    return out + quote + (text.size() > longest_string ? "..." : "");
}

/// The shortest digits that give the number back, laid out as .NET does.
template <class Real>
std::string real_text(Real real) {
    if (std::isnan(real)) return "NaN";
    if (std::isinf(real)) return real < 0 ? "-Infinity" : "Infinity";
    const auto write = [&](std::chars_format format) {
        char buffer[64];
        return std::string(buffer, std::to_chars(buffer, std::end(buffer), real, format).ptr);
    };
    std::string text = write(std::chars_format::scientific);
    const size_t mark = text.find('e');
    const int exponent = std::stoi(text.substr(mark + 1));
    const auto digits = std::count_if(text.data(), text.data() + mark, [](char c) { return c >= '0'; });
    if (exponent > -5 && (exponent < digits || exponent < (sizeof(Real) == 4 ? 7 : 15)))
        return write(std::chars_format::fixed);
    text[mark] = 'E';
    return text;
}

std::string decimal_text(const Value& value) {
    struct Bits {
        uint32_t flags, high;
        uint64_t low;
    };
    const auto bits = value.as<Bits>();
    __extension__ using Wide = unsigned __int128;
    std::string digits = fmt::format("{}", Wide{bits.high} << 64 | bits.low);
    const size_t scale = bits.flags >> 16 & 0xFF;
    if (digits.size() <= scale) digits.insert(0, scale + 1 - digits.size(), '0');
    if (scale != 0) digits.insert(digits.size() - scale, ".");
    return (bits.flags >> 31 != 0 ? "-" : "") + digits;
}

std::string integer_text(const Value& value) {
    const bool is_wide =
        value.type->storage() == types::ElementType::u8 || value.type->storage() == types::ElementType::u;
    return is_wide ? std::to_string(value.as<uint64_t>()) : std::to_string(integer_of(value));
}

std::string enum_text(Workspace& workspace, const Value& value) {
    std::vector<std::pair<uint64_t, std::string_view>> members;
    for (const metadata::Token token : value.type->field_tokens()) {
        Field* field = value.type->field(token);
        if (field->is_literal()) members.emplace_back(integer_of(workspace.field({}, field)), field->name());
    }
    auto rest = static_cast<uint64_t>(integer_of(value));
    for (const auto& [bits, name] : members) {
        if (bits == rest) return std::string(name);
    }
    std::string text;
    std::ranges::sort(members, std::greater());
    for (const auto& [bits, name] : members) {
        if (bits == 0 || (rest & bits) != bits) continue;
        rest &= ~bits;
        text = std::string(name) + (text.empty() ? "" : " | ") + text;
    }
    return rest == 0 && !text.empty() && value.type->has_attribute("System", "FlagsAttribute") ? text
                                                                                               : integer_text(value);
}

/// "{int[2, 3]}", "{int[2][]}".
std::string array_text(const Value& value) {
    auto* array = static_cast<vm::Array*>(value.object());
    std::string lengths = value.type->is_vector() ? std::to_string(array->length) : "", inner;
    for (uint32_t i = 0; !value.type->is_vector() && i < value.type->rank(); ++i)
        lengths += fmt::format("{}{}", i != 0 ? ", " : "", array->lengths()[i]);
    Type* element = value.type->element();
    for (; element->is_array(); element = element->element())
        inner += '[' + std::string(element->rank() - 1, ',') + ']';
    return fmt::format("{{{}[{}]{}}}", types::source_name(element), lengths, inner);
}

std::string fields_text(Workspace& workspace, const Value& value, bool with_names) {
    std::string text;
    for (Field* field : value.type->instance_fields()) {
        if (!text.empty()) text += ", ";
        if (with_names) text += fmt::format("{} = ", field->name().substr(1, field->name().find('>') - 1));
        const std::string item = display(workspace, workspace.field(value, field));
        text += field->name() == "Rest" ? item.substr(1, item.size() - 2) : item;
    }
    return text;
}

std::string member_text(Workspace& workspace, const Value& value, std::string_view name) {
    return display(workspace, read_member(workspace, value.type, value, name).value_or(Value{}));
}

std::string object_text(Workspace& workspace, const Value& value) {
    Type* type = value.type;
    for (Type* each = type; each != nullptr && !each->assembly()->is_in_framework(); each = each->parent()) {
        if (type->name().starts_with("<>f__AnonymousType")) return "{ " + fields_text(workspace, value, true) + " }";
        if (const auto format = attribute_text(each, "System.Diagnostics", "DebuggerDisplayAttribute"))
            return interpolate(workspace, {{{"this", value}}, each}, *format, true);
    }
    if (type->assembly()->is_corelib()) {
        if (type->name().starts_with("ValueTuple`") || type->name().starts_with("Tuple`"))
            return '(' + fields_text(workspace, value, false) + ')';
        if (type->name() == "KeyValuePair`2") return '[' + fields_text(workspace, value, false) + ']';
    }
    if (is_framework_collection(type)) return "Count = " + member_text(workspace, value, "Count");
    if (type->derives_from(workspace.known(Known::exception)))
        return '{' + member_text(workspace, value, "Message") + '}';
    Method* method =
        types::find_override(type, vm::corelib_method(workspace.thread.runtime, "System.Object", "ToString", 0));
    // The `ToString` of one of the framework's generic types, such as `Lazy`, would call the program's.
    const bool is_own = !method->owner()->is(Known::object) && !method->owner()->is(Known::value_type) &&
                        !(vm::is_in_framework(method) && method->owner()->is_generic());
    return '{' + (is_own ? to_string(workspace, value) : types::source_name(type)) + '}';
}

}  // namespace

bool is_simple(const Type* type) {
    return type == nullptr || type->is_void() || type->is_primitive() || type->is_enum() || type->is_pointer() ||
           type->is_function_pointer() || type->is(Known::string) || type->is(Known::decimal);
}

bool is_framework_collection(Type* type) {
    while (type != nullptr && !type->assembly()->is_in_framework()) type = type->parent();
    if (type == nullptr || !type->is_defined()) return false;
    Type* outermost = type;
    while (outermost->enclosing() != nullptr) outermost = outermost->enclosing();
    return outermost->name_space().starts_with("System.Collections") &&
           (collection_interface(type, "ICollection") != nullptr ||
            collection_interface(type, "IReadOnlyCollection`1") != nullptr);
}

std::string display(Workspace& workspace, const Value& given) {
    const Value value = workspace.actual(given);
    Type* type = value.type;
    if (value.is_null()) return "null";
    if (type->is_void()) return "void";
    if (type->is(Known::string)) return quoted(static_cast<vm::String*>(value.object())->view(), '"');
    if (type->is(Known::boolean)) return value.as<uint8_t>() != 0 ? "true" : "false";
    if (type->is(Known::char_))
        return integer_text(value) + ' ' + quoted(std::u16string(1, value.as<char16_t>()), '\'');
    if (type->is(Known::f32)) return real_text(value.as<float>());
    if (type->is(Known::f64)) return real_text(value.as<double>());
    if (type->is(Known::decimal)) return decimal_text(value);
    if (type->is_enum()) return enum_text(workspace, value);
    if (type->is_primitive()) return integer_text(value);
    if (type->is_pointer() || type->is_function_pointer()) return fmt::format("0x{:016x}", value.as<uintptr_t>());
    if (type->is_array()) return array_text(value);
    if (is_span(type)) {
        if (type->arguments()[0]->is(Known::char_)) return quoted({value.as<char16_t*>(), length_of(value)}, '"');
        return fmt::format("{{{}[{}]}}", types::source_name(type), length_of(value));
    }
    std::string text = '{' + types::source_name(type) + '}';
    if (depth == deepest) return text;
    const OnlyLooking only_looking(workspace);
    ++depth;
    failure_of(workspace.thread, [&] { text = object_text(workspace, value); });
    --depth;
    return text;
}

std::string display_type(Workspace& workspace, const Value& given) {
    Type* declared = Workspace::target(given).type;
    if (declared == nullptr) return "object";
    if (declared->is_nullable()) return types::source_name(declared->arguments()[0]) + '?';
    Type* actual = workspace.actual(given).type;
    return types::source_name(declared) +
           (actual != nullptr && actual != declared ? " {" + types::source_name(actual) + '}' : "");
}

std::string interpolate(Workspace& workspace, const Scope& scope, std::string_view text, bool quotes_strings) {
    std::string out;
    for (size_t at = 0; at < text.size(); ++at) {
        const bool is_escape = at + 1 < text.size() && (text[at + 1] == '{' || text[at + 1] == '}') &&
                               (text[at] == '\\' || text[at] == text[at + 1]);
        const size_t end = text[at] == '{' && !is_escape ? text.find('}', at) : text.npos;
        if (end == text.npos) {
            out += text[is_escape ? ++at : at];
            continue;
        }
        std::string_view expression = text.substr(at + 1, end - at - 1);
        const bool is_bare = expression.ends_with(",nq") || expression.ends_with(", nq");
        if (is_bare) expression = expression.substr(0, expression.rfind(','));
        const std::string failure = failure_of(workspace.thread, [&] {
            const Value value = workspace.actual(evaluate(workspace, scope, parse_expression(expression)));
            const bool is_text = value.is(Known::string) && (is_bare || !quotes_strings);
            out += is_text ? to_string(workspace, value) : display(workspace, value);
        });
        if (!failure.empty()) out += '<' + failure + '>';
        at = end;
    }
    return out;
}

}  // namespace kiln::debugger
