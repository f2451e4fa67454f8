// What a `Type` is, and the lists of its members.

#include "api/dynamic/conversion.hpp"
#include "support/error.hpp"
#include "types/casting.hpp"
#include "types/dispatch.hpp"
#include "types/names.hpp"

namespace kiln {
namespace {

using api::inside_of;
using detail::Reflection;
using metadata::Token;
using vm::Known;

/// C# and F# give what they generate names that no source can have.
bool is_generated(std::string_view name) { return name.starts_with('<') || name.find('@') != name.npos; }

/// The types whose members `type` lists, bases first.
std::vector<vm::Type*> lineage_of(vm::Type* type) {
    std::vector<vm::Type*> lineage;
    if (type->is_interface()) lineage.assign(type->interfaces().begin(), type->interfaces().end());
    for (vm::Type* at = type->parent(); at != nullptr; at = at->parent()) {
        if (at->is(Known::object) || at->is(Known::value_type) || at->is(Known::enum_)) break;
        lineage.insert(lineage.begin(), at);
    }
    if (type->is_defined()) lineage.push_back(type);
    return lineage;
}

template <class Items>
auto wrap_all(vm::Thread& thread, const Items& items) {
    std::vector<decltype(Reflection::wrap(thread, items[0]))> wrapped;
    for (auto* item : items) wrapped.push_back(Reflection::wrap(thread, item));
    return wrapped;
}

template <class Select>
std::optional<Type> related_type(const Type& type, Select select) {
    return inside_of(type, [&](vm::Thread& thread) {
        vm::Type* related = select(Reflection::unwrap(type));
        return related != nullptr ? std::optional(Reflection::wrap(thread, related)) : std::nullopt;
    });
}

bool overrides(vm::Method* method, vm::Method* base) {
    return method != nullptr && base != nullptr && method->name() == base->name() && method->is_virtual() &&
           base->is_virtual() && method->owner() != base->owner() && !base->owner()->is_interface() &&
           types::find_override(method->owner(), base) == method;
}

struct PropertyRow {
    vm::Type* owner;
    Token token;
    vm::Method* getter = nullptr;
    vm::Method* setter = nullptr;

    PropertyRow(vm::Type* type, Token row) : owner(type), token(row) {
        const metadata::Image& image = owner->assembly()->image();
        for (const Token link : image.method_semantics_of(token)) {
            const auto accessor = image.method_semantics(link);
            if (accessor.semantics() & metadata::semantics::getter) getter = owner->method(accessor.method());
            if (accessor.semantics() & metadata::semantics::setter) setter = owner->method(accessor.method());
        }
    }

    bool is_listed() const {
        const metadata::Image& image = owner->assembly()->image();
        const bool is_indexer = metadata::BlobReader(image.property(token).signature()).method_header().parameter_count;
        return !is_indexer && (getter != nullptr || setter != nullptr);
    }
};

std::vector<PropertyRow> properties_in(vm::Type* type) {
    std::vector<PropertyRow> rows;
    for (vm::Type* owner : lineage_of(type)) {
        for (const Token token : owner->assembly()->image().properties_of(owner->token())) {
            PropertyRow row(owner, token);
            if (!row.is_listed()) continue;
            const auto base = std::ranges::find_if(rows, [&](const PropertyRow& other) {
                return overrides(row.getter, other.getter) || overrides(row.setter, other.setter);
            });
            if (base == rows.end()) {
                rows.push_back(row);
                continue;
            }
            if (row.getter == nullptr) row.getter = base->getter;
            if (row.setter == nullptr) row.setter = base->setter;
            *base = row;
        }
    }
    return rows;
}

bool is_listed(vm::Method* method) {
    const bool is_special = (method->flags() & metadata::method_flags::special_name) != 0;
    return !is_generated(method->name()) && (!is_special || method->name().starts_with("op_"));
}

bool is_generated(vm::Type* type) {
    return type != nullptr && (is_generated(type->name()) || is_generated(type->enclosing()));
}

bool is_exported(vm::Type* type) {
    using namespace metadata::type_flags;
    if (!type->is_defined()) return type->element() == nullptr || is_exported(type->element());
    const uint32_t visibility = type->flags() & visibility_mask;
    return visibility == public_ || (visibility == nested_public && is_exported(type->enclosing()));
}

}  // namespace

vm::Type* Reflection::unwrap(const vm::Thread& thread, const Type& type) {
    if (&state_of(type) != &RuntimeState::of(thread)) fail("this type belongs to another runtime");
    return unwrap(type);
}

ValueKind Type::kind() const { return static_cast<ValueKind>(api::kind_of(Reflection::unwrap(*this))); }
bool Type::is_public() const { return is_exported(Reflection::unwrap(*this)); }
bool Type::is_abstract() const { return Reflection::unwrap(*this)->is_abstract(); }
bool Type::is_interface() const { return Reflection::unwrap(*this)->is_interface(); }
bool Type::is_value_type() const { return Reflection::unwrap(*this)->is_value_type(); }
bool Type::is_enum() const { return Reflection::unwrap(*this)->is_enum(); }
bool Type::is_array() const { return Reflection::unwrap(*this)->is_array(); }
bool Type::is_nullable() const { return Reflection::unwrap(*this)->is_nullable(); }
bool Type::is_generic() const { return Reflection::unwrap(*this)->is_open(); }

bool Type::is_assignable_to(const Type& other) const {
    return inside_of(*this, [&](vm::Thread& thread) {
        return types::can_cast(Reflection::unwrap(*this), Reflection::unwrap(thread, other));
    });
}

std::optional<Type> Type::base() const {
    return related_type(*this, [](vm::Type* type) { return type->parent(); });
}

std::optional<Type> Type::element_type() const {
    return related_type(*this,
                        [](vm::Type* type) { return type->is_nullable() ? type->arguments()[0] : type->element(); });
}

std::vector<Type> Type::interfaces() const {
    return inside_of(*this,
                     [&](vm::Thread& thread) { return wrap_all(thread, Reflection::unwrap(*this)->interfaces()); });
}

std::vector<Type> Type::type_arguments() const {
    return inside_of(*this, [&](vm::Thread& thread) {
        vm::Type* type = Reflection::unwrap(*this);
        return wrap_all(thread, type->is_generic() ? type->arguments() : types::TypeList());
    });
}

std::vector<Field> Type::fields() const {
    return inside_of(*this, [&](vm::Thread& thread) {
        std::vector<vm::Field*> fields;
        for (vm::Type* owner : lineage_of(Reflection::unwrap(*this))) {
            for (const Token token : owner->field_tokens()) {
                vm::Field* field = owner->field(token);
                const bool is_special = (field->flags() & metadata::field_flags::rt_special_name) != 0;
                if (is_special || is_generated(field->name())) continue;
                if (field->has_attribute("System.Runtime.CompilerServices", "CompilerGeneratedAttribute")) continue;
                fields.push_back(field);
            }
        }
        return wrap_all(thread, fields);
    });
}

std::vector<Property> Type::properties() const {
    return inside_of(*this, [&](vm::Thread& thread) {
        std::vector<Property> properties;
        for (const PropertyRow& row : properties_in(Reflection::unwrap(*this))) {
            properties.push_back(Reflection::property(thread, row.owner, row.token, row.getter, row.setter));
        }
        return properties;
    });
}

std::vector<Method> Type::methods() const {
    return inside_of(*this, [&](vm::Thread& thread) {
        std::vector<vm::Method*> methods;
        for (vm::Type* owner : lineage_of(Reflection::unwrap(*this))) {
            for (const Token token : owner->method_tokens()) {
                vm::Method* method = owner->method(token);
                if (!is_listed(method)) continue;
                std::erase_if(methods, [&](vm::Method* base) { return overrides(method, base); });
                methods.push_back(method);
            }
        }
        return wrap_all(thread, methods);
    });
}

std::vector<Method> Type::constructors() const {
    return inside_of(*this, [&](vm::Thread& thread) {
        vm::Type* type = Reflection::unwrap(*this);
        std::vector<vm::Method*> constructors;
        for (const Token token : type->method_tokens()) {
            if (type->method(token)->is_constructor()) constructors.push_back(type->method(token));
        }
        return wrap_all(thread, constructors);
    });
}

Field Type::field(std::string_view name) const {
    return inside_of(*this, [&](vm::Thread& thread) {
        vm::Field* field = Reflection::unwrap(*this)->find_field(name);
        if (field == nullptr) fail("{} has no field `{}`", this->name(), name);
        return Reflection::wrap(thread, field);
    });
}

Property Type::property(std::string_view name) const {
    const std::vector<Property> all = properties();
    const auto found = std::find_if(all.rbegin(), all.rend(), [&](const Property& one) { return one.name() == name; });
    if (found == all.rend()) fail("{} has no property `{}`", this->name(), name);
    return *found;
}

std::vector<Type> Assembly::types() const {
    return api::inside(*state_, [&](vm::Thread& thread) {
        types::Assembly& assembly = *detail::Access::unwrap(*this);
        std::vector<vm::Type*> found;
        for (const Token token : assembly.image().present_types()) {
            if (is_generated(assembly.image().type_name(token).name)) continue;
            vm::Type* type = assembly.resolve_type(token);
            if (!is_generated(type) && !type->has_attribute("Microsoft.CodeAnalysis", "EmbeddedAttribute")) {
                found.push_back(type);
            }
        }
        return wrap_all(thread, found);
    });
}

}  // namespace kiln
