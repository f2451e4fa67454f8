#include "types/corelib_names.hpp"

#include "types/loader_state.hpp"
#include "types/names.hpp"

namespace kiln::types {
namespace {

constexpr size_t usual_name_length = 96;

void append_definition_name(Type* type, std::string& name) {
    if (Type* outer = type->enclosing()) {
        append_definition_name(outer, name);
        name += '+';
    } else if (!type->name_space().empty()) {
        name.append(type->name_space()).push_back('.');
    }
    name += type->name();
}

void append_bare_name(Type* type, std::string& name) {
    if (!type->is_byref() && !type->is_pointer() && !type->is_vector()) {
        name += type->name();
        return;
    }
    append_bare_name(type->element(), name);
    name += type->is_byref() ? "&" : type->is_pointer() ? "*" : "[]";
}

/// Reads signatures, which loads the types in them, only to choose among overloads.
Method* find_declared(Type* owner, const CoreMemberEntry& entry) {
    std::vector<Method*> overloads;
    const metadata::Image& image = owner->assembly()->image();
    for (Token token : owner->method_tokens()) {
        if (image.method_def(token).has_name(entry.name)) overloads.push_back(owner->method(token));
    }
    for (Method* method : overloads) {
        if (overloads.size() == 1 || bare_signature(method) == entry.type) return method;
    }
    fail<MissingMethodError>("Method not found: '{}.{}'.", full_name(owner), entry.name);
}

template <class T, class Find>
T* remembered(std::atomic<T*>& cell, const Find& find) {
    T* known = cell.load(std::memory_order_acquire);
    return known != nullptr ? known : publish(cell, find());
}

}  // namespace

Type* resolve(Loader& loader, CoreType which) {
    return remembered(loader.state().core_types[static_cast<size_t>(which)],
                      [&] { return find_corelib_type(loader, entry_of(which).full_name); });
}

Field* resolve(Loader& loader, CoreField which) {
    return remembered(loader.state().core_fields[static_cast<size_t>(which)],
                      [&] { return resolve(loader, entry_of(which).owner)->get_field(entry_of(which).name); });
}

Method* resolve(Loader& loader, CoreMethod which) {
    return remembered(loader.state().core_methods[static_cast<size_t>(which)],
                      [&] { return find_declared(resolve(loader, entry_of(which).owner), entry_of(which)); });
}

Type* find_corelib_type(Loader& loader, std::string_view full_name) {
    if (size_t plus = full_name.rfind('+'); plus != std::string_view::npos) {
        Type* outer = find_corelib_type(loader, full_name.substr(0, plus));
        if (Type* nested = Assembly::find_nested_type(outer, full_name.substr(plus + 1))) return nested;
        fail<TypeLoadError>("CoreLib has no type {}", full_name);
    }
    size_t dot = full_name.rfind('.');
    return loader.corelib_type(full_name.substr(0, dot == std::string_view::npos ? 0 : dot), full_name.substr(dot + 1));
}

uint32_t offset_in(Type* type, CoreField which) {
    Field* field = resolve(type->loader(), which);
    if (!type->derives_from(field->owner()))
        fail<MissingFieldError>("Field not found: '{}.{}'.", full_name(type), field->name());
    return field->offset();
}

std::string definition_name(Type* type) {
    std::string name;
    name.reserve(usual_name_length);
    append_definition_name(type, name);
    return name;
}

std::string bare_parameters(Method* method) {
    std::string list = "(";
    for (Type* parameter : method->signature().parameters) {
        if (list.size() > 1) list += ',';
        append_bare_name(parameter, list);
    }
    return list + ')';
}

std::string bare_signature(Method* method) {
    std::string text = method->is_static() ? "static " : "";
    append_bare_name(method->signature().result, text);
    return text + bare_parameters(method);
}

std::string bare_type(Field* field) {
    Type* type = field->type();
    std::string text = field->is_static() ? "static " : "";
    append_bare_name(type, text);
    if (type->is_value_type() && !type->is_primitive()) text += ':' + std::to_string(type->size());
    return text;
}

bool is_corelib_type(Type* type, std::string_view full_name) {
    const size_t end = full_name.find_last_of(".+");
    if (!type->assembly()->is_corelib() || type->name() != full_name.substr(end + 1)) return false;
    Type* outer = type->enclosing();
    if (end == std::string_view::npos) return outer == nullptr && type->name_space().empty();
    if (full_name[end] == '+') return outer != nullptr && is_corelib_type(outer, full_name.substr(0, end));
    return outer == nullptr && type->name_space() == full_name.substr(0, end);
}

}  // namespace kiln::types
