// Types, members and attributes.

#include "c_runtime/handles.hpp"

using namespace kiln::c;

namespace {

/// The list in `owner->*cache`, which `describe(*owner)` gives the first time.
template <class Owner, class Handle, class Describe>
Handle* const* list_of(Owner* owner, const char* parameter, LazyList<Handle> Owner::*cache, size_t* count,
                       kiln_error** error, Describe describe) {
    if (count != nullptr) *count = 0;
    return guard(error, [&] {
        const List<Handle>& list = (required(owner, parameter).*cache).get([&] {
            List<Handle> made;
            for (const auto& item : describe(*owner)) {
                if constexpr (requires { intern(item); }) {
                    made.items.push_back(intern(item));
                } else {
                    made.items.push_back(&made.owned.emplace_back(item));
                }
            }
            made.items.push_back(nullptr);
            return made;
        });
        if (count != nullptr) *count = list.items.size() - 1;
        return list.items.data();
    });
}

template <class Handle, class Item>
Handle* const* list_of(kiln_type* type, LazyList<Handle> kiln_type::*cache, size_t* count, kiln_error** error,
                       std::vector<Item> (kiln::Type::*describe)() const) {
    return list_of(type, "type", cache, count, error, [&](const kiln_type& of) { return (of.type.*describe)(); });
}

kiln_type* intern_if_any(const std::optional<kiln::Type>& type) { return type ? intern(*type) : nullptr; }

template <class Action>
auto visit(const kiln_field* field, Action action) {
    return std::visit(action, required(field, "field").member);
}

}  // namespace

kiln_type* kiln_find_type(kiln_assembly* assembly, const char* name, kiln_error** error) {
    return guard(error,
                 [&] { return intern(required(assembly, "assembly").assembly.type(required_text(name, "name"))); });
}

kiln_method* kiln_find_method(kiln_assembly* assembly, const char* name, kiln_error** error) {
    return guard(error,
                 [&] { return intern(required(assembly, "assembly").assembly.method(required_text(name, "name"))); });
}

kiln_type* const* kiln_assembly_types(kiln_assembly* assembly, size_t* count, kiln_error** error) {
    return list_of(assembly, "assembly", &kiln_assembly::types, count, error,
                   [](const kiln_assembly& of) { return of.assembly.types(); });
}

kiln_attribute* const* kiln_assembly_attributes(kiln_assembly* assembly, size_t* count, kiln_error** error) {
    return list_of(assembly, "assembly", &kiln_assembly::attributes, count, error,
                   [](const kiln_assembly& of) { return of.assembly.attributes(); });
}

const char* kiln_type_name(const kiln_type* type) { return type != nullptr ? type->name.c_str() : ""; }
uint32_t kiln_type_flags(const kiln_type* type) { return type != nullptr ? type->flags : 0; }
kiln_kind kiln_type_kind(const kiln_type* type) { return type != nullptr ? type->kind : 0; }

kiln_type* kiln_type_base(kiln_type* type, kiln_error** error) {
    return guard(error, [&] { return intern_if_any(required(type, "type").type.base()); });
}

kiln_type* kiln_type_element(kiln_type* type, kiln_error** error) {
    return guard(error, [&] { return intern_if_any(required(type, "type").type.element_type()); });
}

bool kiln_type_is_assignable(kiln_type* from, kiln_type* to, kiln_error** error) {
    return guard(error, [&] { return required(from, "from").type.is_assignable_to(required(to, "to").type); });
}

kiln_type* const* kiln_type_interfaces(kiln_type* type, size_t* count, kiln_error** error) {
    return list_of(type, &kiln_type::interfaces, count, error, &kiln::Type::interfaces);
}

kiln_type* const* kiln_type_arguments(kiln_type* type, size_t* count, kiln_error** error) {
    return list_of(type, &kiln_type::arguments, count, error, &kiln::Type::type_arguments);
}

kiln_field* const* kiln_type_fields(kiln_type* type, size_t* count, kiln_error** error) {
    return list_of(type, &kiln_type::fields, count, error, &kiln::Type::fields);
}

kiln_field* const* kiln_type_properties(kiln_type* type, size_t* count, kiln_error** error) {
    return list_of(type, &kiln_type::properties, count, error, &kiln::Type::properties);
}

kiln_method* const* kiln_type_methods(kiln_type* type, size_t* count, kiln_error** error) {
    return list_of(type, &kiln_type::methods, count, error, &kiln::Type::methods);
}

kiln_method* const* kiln_type_constructors(kiln_type* type, size_t* count, kiln_error** error) {
    return list_of(type, &kiln_type::constructors, count, error, &kiln::Type::constructors);
}

kiln_attribute* const* kiln_type_attributes(kiln_type* type, size_t* count, kiln_error** error) {
    return list_of(type, &kiln_type::attributes, count, error, &kiln::Type::attributes);
}

kiln_field* kiln_type_field(kiln_type* type, const char* name, kiln_error** error) {
    return guard(error, [&] {
        const kiln::Type& owner = required(type, "type").type;
        const std::string_view wanted = required_text(name, "name");
        kiln::vm::Field* field = kiln::detail::Reflection::unwrap(owner)->find_field(wanted);
        const std::vector<kiln::Property> properties = owner.properties();
        for (auto property = properties.rbegin(); property != properties.rend(); ++property) {
            kiln::vm::Type* declarer = kiln::detail::Reflection::unwrap(property->declaring_type());
            if (property->name() == wanted && (!field || declarer->derives_from(field->owner())))
                return intern(*property);
        }
        if (field == nullptr) kiln::fail("{} has no field or property `{}`", type->name, wanted);
        return intern(owner.field(wanted));
    });
}

kiln_method* kiln_type_method(kiln_type* type, const char* name, kiln_error** error) {
    return guard(error, [&] { return intern(required(type, "type").type.method(required_text(name, "name"))); });
}

const char* kiln_field_name(const kiln_field* field) { return field != nullptr ? field->name.c_str() : ""; }
uint32_t kiln_field_flags(const kiln_field* field) { return field != nullptr ? field->flags : 0; }

kiln_type* kiln_field_owner(kiln_field* field, kiln_error** error) {
    return guard(error,
                 [&] { return visit(field, [](const auto& member) { return intern(member.declaring_type()); }); });
}

kiln_type* kiln_field_type(kiln_field* field, kiln_error** error) {
    return guard(error, [&] { return visit(field, [](const auto& member) { return intern(member.type()); }); });
}

kiln_attribute* const* kiln_field_attributes(kiln_field* field, size_t* count, kiln_error** error) {
    return list_of(field, "field", &kiln_field::attributes, count, error, [](const kiln_field& of) {
        return visit(&of, [](const auto& member) { return member.attributes(); });
    });
}

bool kiln_field_get(kiln_field* field, const kiln_object* self, kiln_value* result, kiln_error** error) {
    return guard_value(result, error,
                       [&] { return visit(field, [&](const auto& member) { return member.get(object_at(self)); }); });
}

bool kiln_field_set(kiln_field* field, const kiln_object* self, const kiln_value* value, kiln_error** error) {
    return guard(error, [&] {
        visit(field, [&](const auto& member) { member.set(object_at(self), required_value(value, "value")); });
    });
}

const char* kiln_method_name(const kiln_method* method) { return method != nullptr ? method->name.c_str() : ""; }
uint32_t kiln_method_flags(const kiln_method* method) { return method != nullptr ? method->flags : 0; }

kiln_type* kiln_method_owner(kiln_method* method, kiln_error** error) {
    return guard(error, [&] { return intern(required(method, "method").method.declaring_type()); });
}

kiln_type* kiln_method_result(kiln_method* method, kiln_error** error) {
    return guard(error, [&] { return intern(required(method, "method").method.result_type()); });
}

const char* kiln_method_signature(kiln_method* method, kiln_error** error) {
    return guard(error, [&] {
        return required(method, "method").signature.get([&] { return method->method.signature(); }).c_str();
    });
}

kiln_parameter* const* kiln_method_parameters(kiln_method* method, size_t* count, kiln_error** error) {
    return list_of(method, "method", &kiln_method::parameters, count, error,
                   [](const kiln_method& of) { return of.method.parameters(); });
}

kiln_attribute* const* kiln_method_attributes(kiln_method* method, size_t* count, kiln_error** error) {
    return list_of(method, "method", &kiln_method::attributes, count, error,
                   [](const kiln_method& of) { return of.method.attributes(); });
}

const char* kiln_parameter_name(const kiln_parameter* parameter) {
    return parameter != nullptr ? parameter->name.c_str() : "";
}

uint32_t kiln_parameter_flags(const kiln_parameter* parameter) {
    if (parameter == nullptr || !parameter->parameter.is_by_reference()) return 0;
    return KILN_IS_BY_REFERENCE | (parameter->parameter.is_out() ? KILN_IS_OUT : 0);
}

kiln_type* kiln_parameter_type(kiln_parameter* parameter, kiln_error** error) {
    return guard(error, [&] { return intern(required(parameter, "parameter").parameter.type()); });
}

const kiln_value* kiln_parameter_default(const kiln_parameter* parameter) {
    if (parameter == nullptr || !parameter->parameter.default_value()) return nullptr;
    return &parameter->parameter.default_value()->raw();
}

kiln_attribute* const* kiln_parameter_attributes(kiln_parameter* parameter, size_t* count, kiln_error** error) {
    return list_of(parameter, "parameter", &kiln_parameter::attributes, count, error,
                   [](const kiln_parameter& of) { return of.parameter.attributes(); });
}

const char* kiln_attribute_name(const kiln_attribute* attribute) {
    return attribute != nullptr ? attribute->attribute.name().c_str() : "";
}

kiln_type* kiln_attribute_type(kiln_attribute* attribute, kiln_error** error) {
    return guard(error, [&] { return intern(required(attribute, "attribute").attribute.type()); });
}

const kiln_value* kiln_attribute_argument(const kiln_attribute* attribute, size_t index, const char** name) {
    if (attribute == nullptr || index >= attribute->attribute.arguments().size()) return nullptr;
    const kiln::Attribute::Argument& argument = attribute->attribute.arguments()[index];
    if (name != nullptr) *name = argument.name.c_str();
    return &argument.value.raw();
}

kiln_object* kiln_attribute_create(kiln_attribute* attribute, kiln_error** error) {
    return guard(error, [&] { return new_handle(required(attribute, "attribute").attribute.create()); });
}
