#include "api/overloads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "api/method_pattern.hpp"
#include "cil/literals.hpp"
#include "metadata/signature.hpp"

namespace kiln::api {
namespace {

using metadata::BlobReader;
using metadata::ElementType;
using metadata::Image;
using metadata::Table;
using metadata::Token;
using metadata::TokenRange;

struct BuiltIn {
    ElementType kind;
    std::string_view keyword;
    std::string_view full_name;
};

constexpr BuiltIn built_ins[] = {
    {ElementType::void_, "void", "System.Void"},
    {ElementType::boolean, "bool", "System.Boolean"},
    {ElementType::char_, "char", "System.Char"},
    {ElementType::i1, "sbyte", "System.SByte"},
    {ElementType::u1, "byte", "System.Byte"},
    {ElementType::i2, "short", "System.Int16"},
    {ElementType::u2, "ushort", "System.UInt16"},
    {ElementType::i4, "int", "System.Int32"},
    {ElementType::u4, "uint", "System.UInt32"},
    {ElementType::i8, "long", "System.Int64"},
    {ElementType::u8, "ulong", "System.UInt64"},
    {ElementType::r4, "float", "System.Single"},
    {ElementType::r8, "double", "System.Double"},
    {ElementType::i, "nint", "System.IntPtr"},
    {ElementType::u, "nuint", "System.UIntPtr"},
    {ElementType::string, "string", "System.String"},
    {ElementType::object, "object", "System.Object"},
    {ElementType::typed_byref, "TypedReference", "System.TypedReference"},
    {ElementType::value_type, "decimal", "System.Decimal"},
};

enum class Namespaces : bool { omitted, shown };

/// Spells a method's parameters as `types::source_parameters` does those of a loaded method.
class ParameterSpeller {
public:
    ParameterSpeller(const Image& image, Token method, std::span<const std::string_view> arguments,
                     Namespaces namespaces)
        : image_(image),
          method_(method),
          of_type_(image.generic_params_of(image.owner_of(method))),
          of_method_(image.generic_params_of(method)),
          namespaces_(namespaces) {
        if (arguments.size() == of_type_.size() + of_method_.size()) arguments_ = arguments;
    }

    std::string spell() const {
        BlobReader in = image_.reader(image_.method_def(method_).signature());
        const uint32_t count = in.method_header().parameter_count;
        in.skip_type();
        return '(' + types(in, count, 0) + ')';
    }

private:
    /// A small signature can repeat a long name very often.
    void check_size(const std::string& text) const {
        if (text.size() > 1 << 16) image_.fail("a name is too long");
    }

    std::string types(BlobReader& in, uint32_t count, unsigned depth) const {
        std::string text;
        for (uint32_t i = 0; i < count; ++i) check_size((text += i != 0 ? ", " : "") += type(in, depth));
        return text;
    }

    std::string variable(TokenRange parameters, uint32_t index, uint32_t first_argument) const {
        if (index >= parameters.size()) image_.fail("a signature uses a generic parameter that is not in scope");
        const bool is_given = !arguments_.empty() && !arguments_[first_argument + index].empty();
        return std::string(is_given ? arguments_[first_argument + index]
                                    : image_.generic_param(parameters[index]).name());
    }

    /// Formats a named type, reading its arguments. A nested type's arguments start with those of its enclosing types.
    std::string named(Token token, BlobReader& in, uint32_t& unread, unsigned depth) const {
        if (++depth > BlobReader::max_depth) in.fail("a type is nested too deeply, or in itself");
        const auto [name_space, name] = image_.type_name(token);
        const Token outer =
            token.table() == Table::type_ref ? image_.type_ref(token).scope() : image_.enclosing_type_of(token);
        std::string text;
        if (outer && outer.table() == token.table()) {
            text = named(outer, in, unread, depth) + '.';
        } else if (namespaces_ == Namespaces::shown && !name_space.empty()) {
            text = std::string(name_space) + '.';
        } else if (name_space == "System" && name == "Decimal") {
            return "decimal";
        }
        const size_t tick = name.rfind('`');
        uint32_t own = 0;
        if (tick != name.npos) std::from_chars(name.data() + tick + 1, name.data() + name.size(), own);
        own = std::min(own, unread);
        unread -= own;
        text += own == 0 ? std::string(name) : fmt::format("{}<{}>", name.substr(0, tick), types(in, own, depth));
        check_size(text);
        return text;
    }

    std::string instantiation(BlobReader& in, unsigned depth) const {
        const Token definition = read_generic_type(in).token;
        uint32_t unread = in.count();
        const std::string text = named(definition, in, unread, depth);
        return unread == 0 ? text : text + '<' + types(in, unread, depth) + '>';
    }

    std::string type(BlobReader& in, unsigned depth) const {
        if (++depth > BlobReader::max_depth) in.fail("a type is nested too deeply, or in itself");
        in.skip_modifiers();
        switch (const auto [kind, token, index] = read_type_head(in); kind) {
        case ElementType::class_:
        case ElementType::value_type: {
            uint32_t no_arguments = 0;
            return named(token, in, no_arguments, depth);
        }
        case ElementType::generic_inst: return instantiation(in, depth);
        case ElementType::var: return variable(of_type_, index, 0);
        case ElementType::mvar: return variable(of_method_, index, of_type_.size());
        case ElementType::byref: return "ref " + type(in, depth);
        case ElementType::ptr: return type(in, depth) + '*';
        case ElementType::sz_array: return type(in, depth) + "[]";
        case ElementType::array: {
            const std::string element = type(in, depth);
            const uint32_t rank = std::clamp(read_array_shape(in).rank, 1U, 32U);
            return element + '[' + (rank == 1 ? "*" : std::string(rank - 1, ',')) + ']';
        }
        case ElementType::fn_ptr: {
            const uint32_t count = in.method_header().parameter_count;
            const std::string result = type(in, depth);
            return "delegate*<" + types(in, count, depth) + (count != 0 ? ", " : "") + result + '>';
        }
        default:
            for (const BuiltIn& built_in : built_ins) {
                if (built_in.kind == kind) return std::string(built_in.keyword);
            }
            in.fail("damaged signature: a parameter is of an unknown type");
        }
    }

    const Image& image_;
    Token method_;
    TokenRange of_type_, of_method_;
    std::span<const std::string_view> arguments_;
    Namespaces namespaces_;
};

std::string parameters_of(const Image& image, Token method, const Pattern& pattern, Namespaces namespaces) {
    try {
        return ParameterSpeller(image, method, pattern.name.type_arguments, namespaces).spell();
    } catch (const metadata::BadImage&) {
        return " with a damaged signature";
    }
}

/// Splits a list into tokens: dotted names, with keywords replaced by full names, and each other character but a space.
std::vector<std::string> words_of(std::string_view list) {
    std::vector<std::string> words;
    for (size_t at = 0, end = 0; at < list.size(); at = end) {
        const size_t mark = std::min(list.find_first_of(" ,()<>[]*", at), list.size());
        end = std::max(mark, at + 1);
        if (list[at] == ' ') continue;
        std::string& word = words.emplace_back(Name(list.substr(at, end - at)).dotted);
        for (const BuiltIn& built_in : built_ins) {
            if (word == built_in.keyword) word = built_in.full_name;
        }
    }
    return words;
}

/// Either may be the shorter, since the pattern's type arguments become part of a method's list.
bool differ_only_in_qualifiers(const std::string& a, const std::string& b) {
    return a == b || a.ends_with('.' + b) || b.ends_with('.' + a);
}

}  // namespace

std::vector<Token> choose_overloads(const Image& image, std::vector<Token> methods, const Pattern& pattern) {
    if (pattern.parameters.empty()) return methods;
    const std::vector<std::string> wanted = words_of(pattern.parameters);
    std::vector<Token> exact, loose;
    for (const Token method : methods) {
        const auto words = [&](Namespaces namespaces) {
            return words_of(parameters_of(image, method, pattern, namespaces));
        };
        const std::vector<std::string> qualified = words(Namespaces::shown);
        // In languages other than C#, a method's own name can end with a parenthesis.
        if (qualified == wanted || words(Namespaces::omitted) == wanted ||
            qualified_name(image, method) == pattern.text) {
            exact.push_back(method);
        } else if (std::ranges::equal(qualified, wanted, differ_only_in_qualifiers)) {
            loose.push_back(method);
        }
    }
    return exact.empty() ? loose : exact;
}

std::string describe_no_overload(const Image& image, const std::vector<Token>& methods, const Pattern& pattern) {
    std::string message;
    cil::append_plain(message, fmt::format("no overload takes {}. There are:", pattern.parameters));
    for (const Token method : methods) {
        cil::append_plain(message += "\n  ",
                          qualified_name(image, method) + parameters_of(image, method, pattern, Namespaces::omitted));
    }
    return message;
}

}  // namespace kiln::api
