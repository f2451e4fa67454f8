#include "types/source_names.hpp"

#include "cil/literals.hpp"
#include "types/loader.hpp"
#include "types/names.hpp"

namespace kiln::types {
namespace {

/// Names are truncated to this length, since even a modestly nested generic type can have an enormous one.
constexpr size_t max_length = 1000;

enum class Namespace : bool { omitted, shown };

std::string_view keyword_of(Known type) {
    for (const auto& [keyword, known] : type_keywords) {
        if (known == type) return keyword;
    }
    return {};
}

void append(std::string& text, Type* type, Namespace name_space);

void append_list(std::string& text, TypeList types, char open, char close) {
    text += open;
    for (size_t i = 0; i < types.size(); ++i) append(text += i != 0 ? ", " : "", types[i], Namespace::omitted);
    text += close;
}

/// A nested type's arguments start with those of the types around it.
void append_defined(std::string& text, Type* definition, TypeList arguments, Namespace name_space) {
    size_t inherited = 0;
    if (Type* outer = definition->enclosing()) {
        inherited = std::min(outer->arguments().size(), arguments.size());
        append_defined(text, outer, arguments.first(inherited), name_space);
        text += '.';
    } else if (name_space == Namespace::shown && !definition->name_space().empty()) {
        text += plain(definition->name_space()) + '.';
    }
    const bool has_own = arguments.size() > inherited;
    const std::string_view name = definition->name();
    cil::append_plain(text, has_own ? name.substr(0, name.rfind('`')) : name);
    if (has_own) append_list(text, arguments.subspan(inherited), '<', '>');
}

void append(std::string& text, Type* type, Namespace name_space) {
    if (text.size() > max_length) {
        text += "...";
    } else if (type->is_generic_parameter()) {
        cil::append_plain(text, type->name());
    } else if (type->is_function_pointer()) {
        const Signature& signature = *type->function_signature();
        std::vector<Type*> parts(signature.parameters.begin(), signature.parameters.end());
        parts.push_back(signature.result);
        append_list(text += "delegate*", parts, '<', '>');
    } else if (type->is_byref()) {
        append(text += "ref ", type->element(), name_space);
    } else if (!type->is_defined()) {
        append(text, type->element(), name_space);
        text += element_suffix(type);
    } else if (const std::string_view keyword = keyword_of(type->known()); !keyword.empty()) {
        text += keyword;
    } else {
        append_defined(text, type->definition(), type->arguments(), name_space);
    }
}

/// "Type.Member", with the type's full name and never its C# keyword: "System.String.Concat".
std::string member_name(Type* owner, std::string_view name) {
    std::string text;
    if (owner->is_defined()) {
        append_defined(text, owner->definition(), owner->arguments(), Namespace::shown);
    } else {
        append(text, owner, Namespace::shown);
    }
    cil::append_plain(text += '.', name);
    return text;
}

std::string_view parameter_name(Method* method, size_t index) {
    if (!method->token()) return {};
    const metadata::Image& image = method->assembly()->image();
    for (const Token token : image.params_of(method->token())) {
        if (image.param(token).sequence() == index + 1) return image.param(token).name();
    }
    return {};
}

}  // namespace

std::string source_name(Type* type) {
    std::string text;
    append(text, type, Namespace::shown);
    return text;
}

std::string source_name(Method* method) {
    std::string text = member_name(method->owner(), method->name());
    if (method->is_generic()) append_list(text, method->arguments(), '<', '>');
    return text;
}

std::string source_name(Field* field) { return member_name(field->owner(), field->name()); }

std::string source_parameters(Method* method) {
    std::string text;
    append_list(text, method->signature().parameters, '(', ')');
    return text;
}

std::string source_signature(Method* method) {
    const Signature& signature = method->signature();
    std::string text = method->is_static() ? "static " : "";
    append(text, signature.result, Namespace::omitted);
    text += ' ' + source_name(method) + '(';
    for (size_t i = 0; i < signature.parameters.size(); ++i) {
        append(text += i != 0 ? ", " : "", signature.parameters[i], Namespace::omitted);
        if (const std::string_view name = parameter_name(method, i); !name.empty()) text += ' ' + plain(name);
    }
    return text + ')';
}

std::string plain(std::string_view text) {
    std::string escaped;
    cil::append_plain(escaped, text);
    return escaped;
}

}  // namespace kiln::types
