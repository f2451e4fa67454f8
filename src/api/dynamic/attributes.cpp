// Lists attributes, and reads their arguments from the metadata.

#include "api/dynamic/calls.hpp"
#include "api/dynamic/conversion.hpp"
#include "corelib/reflection/attribute_reader.hpp"
#include "types/names.hpp"
#include "vm/calls/invoke.hpp"

namespace kiln {
namespace {

using detail::Access;
using detail::Reflection;
using metadata::Table;
using metadata::Token;

std::string_view without_suffix(std::string_view name) {
    constexpr std::string_view suffix = "Attribute";
    name = name.substr(0, name.find('`'));
    return name.size() > suffix.size() && name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) : name;
}

bool is_or_derives_from(vm::Type* type, std::string_view name) {
    for (; type != nullptr; type = type->parent()) {
        const std::string qualified = full_name(type);
        if (without_suffix(type->name()) == without_suffix(name)) return true;
        if (without_suffix(qualified) == without_suffix(name)) return true;
    }
    return false;
}

/// The C# compiler puts these on nearly everything, and no source may.
bool is_annotation(vm::Type* type) {
    return type->name_space() == "System.Runtime.CompilerServices" && type->name().starts_with("Nullable");
}

/// The attribute that the metadata keeps as a flag of this row, if any. Serialisers look for these two.
vm::Type* flag_attribute(vm::Runtime& runtime, const metadata::Image& image, Token row) {
    if (row.table() == Table::type_def && (image.type_def(row).flags() & metadata::type_flags::serializable)) {
        return vm::corelib_type(runtime, "System.SerializableAttribute");
    }
    if (row.table() == Table::field && (image.field(row).flags() & metadata::field_flags::not_serialized)) {
        return vm::corelib_type(runtime, "System.NonSerializedAttribute");
    }
    return nullptr;
}

/// All of them, or only those that go by `name`.
std::vector<Attribute> attributes_of(vm::Thread& thread, types::Assembly& assembly, Token parent,
                                     std::optional<std::string_view> name) {
    std::vector<Attribute> found;
    if (!parent) return found;
    const auto add = [&](vm::Method* constructor, metadata::Bytes blob) {
        if (name ? !is_or_derives_from(constructor->owner(), *name) : is_annotation(constructor->owner())) return;
        found.push_back(Reflection::attribute(thread, constructor, blob, assembly));
    };
    const metadata::Image& image = assembly.image();
    if (vm::Type* type = flag_attribute(thread.runtime, image, parent)) add(type->default_constructor(), {});
    for (const Token token : image.custom_attributes_of(parent)) {
        const auto row = image.custom_attribute(token);
        add(assembly.resolve_method(row.constructor()), row.value());
    }
    return found;
}

std::vector<Attribute> attributes_in(const Type& owner, Token parent, std::optional<std::string_view> name = {}) {
    return api::inside_of(owner, [&](vm::Thread& thread) {
        return attributes_of(thread, *Reflection::unwrap(owner)->assembly(), parent, name);
    });
}

std::optional<Attribute> first_of(const std::vector<Attribute>& attributes) {
    return attributes.empty() ? std::nullopt : std::optional(attributes[0]);
}

Value read_argument(vm::Thread& thread, corelib::AttributeReader& reader, vm::Type* type) {
    vm::Object* object = reader.read_value(type);
    return api::load(thread, type, type->is_value_type() ? static_cast<void*>(object->data()) : &object);
}

}  // namespace

Attribute Reflection::attribute(vm::Thread& thread, vm::Method* constructor, metadata::Bytes blob,
                                types::Assembly& user) {
    Attribute attribute(wrap(thread, constructor->owner()), constructor);
    attribute.name_ = without_suffix(constructor->owner()->name());
    const types::TypeList parameters = constructor->signature().parameters;
    if (blob.empty() && parameters.empty()) return attribute;

    corelib::AttributeReader reader(thread, corelib::module_object(thread, &user), blob.data(),
                                    blob.data() + blob.size());
    if (reader.blob.read<uint16_t>() != 1) reader.refuse();
    for (size_t at = 0; at < parameters.size(); ++at) {
        attribute.arguments_.push_back(
            {parameter(thread, constructor, at).name(), read_argument(thread, reader, parameters[at]), false});
    }
    for (uint32_t count = reader.blob.at_end() ? 0 : reader.blob.read<uint16_t>(); count > 0; --count) {
        reader.blob.byte();  // whether it is a field or a property
        vm::Type* type = reader.read_type();
        attribute.arguments_.push_back(
            {std::string(reader.blob.serialized_string()), read_argument(thread, reader, type), true});
    }
    return attribute;
}

std::optional<Value> Attribute::argument(std::string_view name) const {
    const auto found = std::ranges::find(arguments_, name, &Argument::name);
    return found != arguments_.end() ? std::optional(found->value) : std::nullopt;
}

Object Attribute::create() const {
    std::vector<Value> positional;
    for (const Argument& argument : arguments_) {
        if (!argument.is_named) positional.push_back(argument.value);
    }
    Object made = api::inside_of(type_, [&](vm::Thread& thread) {
        return api::call_dynamically(thread, static_cast<vm::Method*>(constructor_), nullptr, positional).as<Object>();
    });
    for (const Argument& argument : arguments_) {
        if (argument.is_named) made.set(argument.name, argument.value);
    }
    return made;
}

std::vector<Attribute> Declaration::attributes() const { return attributes_in(owner_, Token(token_)); }

std::optional<Attribute> Declaration::attribute(std::string_view name) const {
    return first_of(attributes_in(owner_, Token(token_), name));
}

std::vector<Attribute> Type::attributes() const { return attributes_in(*this, Reflection::unwrap(*this)->token()); }

std::optional<Attribute> Type::attribute(std::string_view name) const {
    return first_of(attributes_in(*this, Reflection::unwrap(*this)->token(), name));
}

std::vector<Attribute> Assembly::attributes() const {
    return api::inside(*state_, [&](vm::Thread& thread) {
        return attributes_of(thread, *Access::unwrap(*this), Token(Table::assembly, 1), {});
    });
}

}  // namespace kiln
