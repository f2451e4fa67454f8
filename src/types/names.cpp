#include "types/names.hpp"

#include "types/loader_state.hpp"

namespace kiln::types {
namespace {

/// Names are truncated to this length, since even a modestly nested generic type can have an enormous one.
constexpr size_t max_length = 4000;

void append(std::string& text, Type* type);

void append_list(std::string& text, TypeList types, char open, std::string_view separator, char close) {
    text += open;
    for (size_t i = 0; i < types.size(); ++i) {
        if (i != 0) text += separator;
        append(text, types[i]);
    }
    text += close;
}

void append_definition(std::string& text, const Image& image, Token token, unsigned depth) {
    if (Token outer = image.enclosing_type_of(token); outer && depth < Type::max_nesting) {
        append_definition(text, image, outer, depth + 1);
        text += '+';
    }
    metadata::TypeName name = image.type_name(token);
    if (!name.name_space.empty()) (text += name.name_space) += '.';
    text += name.name;
}

void append(std::string& text, Type* type) {
    if (text.size() > max_length) {
        text += "...";
    } else if (type->is_generic_parameter()) {
        text += type->name();
    } else if (type->is_function_pointer()) {
        append(text, type->function_signature()->result);
        append_list(text, type->function_signature()->parameters, '(', ", ", ')');
    } else if (type->is_defined()) {
        append_definition(text, image_of(type), type->token(), 0);
        if (type->is_generic()) append_list(text, type->arguments(), '[', ",", ']');
    } else {
        append(text, type->element());
        text += element_suffix(type);
    }
}

}  // namespace

std::string element_suffix(const Type* type) {
    if (!type->is_array()) return type->is_pointer() ? "*" : "&";
    if (type->is_vector()) return "[]";
    return type->rank() == 1 ? "[*]" : "[" + std::string(type->rank() - 1, ',') + "]";
}

std::string full_name(Type* type) {
    std::string text;
    append(text, type);
    return text;
}

std::string qualified_name(Method* method) {
    std::string text = full_name(method->owner()) + "::";
    text += method->name();
    if (method->is_generic()) append_list(text, method->arguments(), '[', ",", ']');
    return text;
}

std::string full_name(Method* method) {
    std::string text = full_name(method->signature().result) + " " + qualified_name(method);
    append_list(text, method->signature().parameters, '(', ", ", ')');
    return text;
}

std::string full_name(Field* field) { return full_name(field->owner()) + "::" + std::string(field->name()); }

std::string full_name(const Signature& signature) {
    std::string text = full_name(signature.result) + " ";
    append_list(text, signature.parameters, '(', ", ", ')');
    return text;
}

}  // namespace kiln::types
