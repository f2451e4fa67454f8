// Dynamic access by name to the members of an `Object` or a `Type`, and to the elements of an array.

#include "vm/objects/objects.hpp"

#include "api/dynamic/calls.hpp"
#include "api/dynamic/conversion.hpp"
#include "api/dynamic/fields.hpp"
#include "api/lookup.hpp"
#include "support/error.hpp"
#include "types/names.hpp"
#include "vm/objects/modules.hpp"

namespace kiln {
namespace {

using api::inside_of;
using detail::Access;
using detail::Reflection;

/// The instance members of an object, or the static members of a type.
class NamedMembers {
public:
    NamedMembers(vm::Thread& thread, const Object& object)
        : thread_(thread), target_(Access::unwrap(thread, object)), type_(target_->type) {}
    NamedMembers(vm::Thread& thread, const Type& type) : thread_(thread), type_(Reflection::unwrap(type)) {}

    Value call(std::string_view name, Arguments arguments) const {
        const std::vector<vm::Method*> overloads = methods(name);
        if (overloads.empty() || name == ".cctor") fail("{} has no {} method `{}`", full_name(type_), sort(), name);
        return call(overloads, arguments);
    }

    Value get(std::string_view name) const {
        const std::vector<vm::Method*> getters = methods("get_" + std::string(name));
        if (vm::Field* field = field_unless_hidden(name, getters)) return api::read_field(thread_, field, target_);
        if (getters.empty()) fail("{} has no {} field or readable property `{}`", full_name(type_), sort(), name);
        return call(getters, {});
    }

    void set(std::string_view name, const Value& value) const {
        const std::vector<vm::Method*> setters = methods("set_" + std::string(name));
        if (vm::Field* field =
                field_unless_hidden(name, setters.empty() ? methods("get_" + std::string(name)) : setters))
            return api::write_field(thread_, field, target_, value);
        if (setters.empty()) fail("{} has no {} field or writable property `{}`", full_name(type_), sort(), name);
        call(setters, Arguments(&value, 1));
    }

private:
    const char* sort() const { return target_ != nullptr ? "instance" : "static"; }

    std::vector<vm::Method*> methods(std::string_view name) const {
        return target_ != nullptr ? api::instance_methods_named(type_, name) : api::methods_named(type_, name, true);
    }

    vm::Field* field_unless_hidden(std::string_view name, const std::vector<vm::Method*>& accessors) const {
        vm::Field* field = type_->find_field(name);
        if (field == nullptr || field->is_static() != (target_ == nullptr)) return nullptr;
        if (accessors.empty() || accessors[0]->owner() == field->owner()) return field;
        return accessors[0]->owner()->derives_from(field->owner()) ? nullptr : field;
    }

    Value call(const std::vector<vm::Method*>& overloads, Arguments arguments) const {
        return api::call_dynamically(thread_, api::choose_overload(thread_, overloads, arguments), target_, arguments);
    }

    vm::Thread& thread_;
    vm::Object* target_ = nullptr;
    vm::Type* type_;
};

vm::Array* array_in(vm::Thread& thread, const Object& object) {
    vm::Object* array = Access::unwrap(thread, object);
    if (!array->type->is_array()) fail("a {} is not an array", full_name(array->type));
    return static_cast<vm::Array*>(array);
}

void* element_at(vm::Array* array, size_t index) {
    if (index >= array->length) fail("an array of length {} has no element {}", array->length, index);
    return vm::elements_of(array) + index * array->type->element()->size();
}

}  // namespace

Value Object::get(std::string_view name) const {
    return inside_of(*this, [&](vm::Thread& thread) { return NamedMembers(thread, *this).get(name); });
}

void Object::set(std::string_view name, const Value& value) const {
    inside_of(*this, [&](vm::Thread& thread) { NamedMembers(thread, *this).set(name, value); });
}

Value Object::call(std::string_view name, Arguments arguments) const {
    return inside_of(*this, [&](vm::Thread& thread) { return NamedMembers(thread, *this).call(name, arguments); });
}

size_t Object::length() const {
    return inside_of(*this, [&](vm::Thread& thread) { return size_t{array_in(thread, *this)->length}; });
}

Value Object::element(size_t index) const {
    return inside_of(*this, [&](vm::Thread& thread) {
        vm::Array* array = array_in(thread, *this);
        return api::load(thread, array->type->element(), element_at(array, index));
    });
}

void Object::set_element(size_t index, const Value& value) const {
    inside_of(*this, [&](vm::Thread& thread) {
        vm::Array* array = array_in(thread, *this);
        api::assign(thread, value.raw(), array->type->element(), element_at(array, index));
    });
}

Value Type::get(std::string_view name) const {
    return inside_of(*this, [&](vm::Thread& thread) { return NamedMembers(thread, *this).get(name); });
}

void Type::set(std::string_view name, const Value& value) const {
    inside_of(*this, [&](vm::Thread& thread) { NamedMembers(thread, *this).set(name, value); });
}

Value Type::call(std::string_view name, Arguments arguments) const {
    return inside_of(*this, [&](vm::Thread& thread) { return NamedMembers(thread, *this).call(name, arguments); });
}

Object Type::create_with(Arguments arguments) const {
    return inside_of(*this, [&](vm::Thread& thread) {
        vm::Type* type = Reflection::unwrap(*this);
        api::check_creatable(type);
        if (type->is_value_type() && arguments.empty() && !type->default_constructor()) {
            vm::initialize_modules(thread, type);
            return Access::wrap(thread, type->is_nullable() ? nullptr : vm::new_object(thread, type));
        }
        const std::vector<vm::Method*> constructors = api::methods_named(type, ".ctor", false);
        if (constructors.empty()) fail("{} has no constructor", full_name(type));
        const Value made =
            api::call_dynamically(thread, api::choose_overload(thread, constructors, arguments), nullptr, arguments);
        return made.kind() == ValueKind::object ? made.as<Object>() : box(made);
    });
}

Object Type::box(const Value& value) const {
    return inside_of(*this, [&](vm::Thread& thread) {
        return Access::wrap(thread, api::box_value(thread, value.raw(), Reflection::unwrap(*this)));
    });
}

Object Type::create_array(size_t length) const {
    return inside_of(*this, [&](vm::Thread& thread) {
        vm::Type* type = Reflection::unwrap(*this);
        if (type->is_open() || type->is_void() || type->is_byref_like()) fail("there are no arrays of {}", name());
        if (length > vm::Array::max_length) fail("{} elements are more than C# can index", length);
        return Access::wrap(thread, vm::new_vector(thread, type, static_cast<int64_t>(length)));
    });
}

}  // namespace kiln
