// `Field` and `Property`.

#include "api/dynamic/fields.hpp"

#include "api/dynamic/calls.hpp"
#include "api/dynamic/conversion.hpp"
#include "support/error.hpp"
#include "types/names.hpp"
#include "vm/editing/added_fields.hpp"
#include "vm/objects/modules.hpp"
#include "vm/objects/statics.hpp"

namespace kiln {
namespace {

using api::inside_of;
using detail::Access;
using detail::Reflection;

void* address_of(vm::Thread& thread, vm::Field* field, vm::Object* target) {
    vm::Type* owner = field->owner();
    if (owner->is_open()) fail("{} needs type arguments, as in Name<int>", full_name(owner));
    if (target == nullptr) vm::initialize_with_modules(thread, owner);
    return vm::field_address(thread, field, target);
}

std::optional<Method> wrap_accessor(const Property& property, void* accessor) {
    if (accessor == nullptr) return std::nullopt;
    return inside_of(property,
                     [&](vm::Thread& thread) { return Reflection::wrap(thread, static_cast<vm::Method*>(accessor)); });
}

Value call_accessor(const Property& property, void* accessor, const char* role, const Object& target,
                    Arguments arguments) {
    if (accessor == nullptr) fail("{}::{} has no {}", property.declaring_type().name(), property.name(), role);
    return inside_of(property, [&](vm::Thread& thread) {
        return api::call_dynamically(thread, static_cast<vm::Method*>(accessor), Access::unwrap(thread, target),
                                     arguments);
    });
}

}  // namespace

Value api::read_field(vm::Thread& thread, vm::Field* field, vm::Object* target) {
    check_target(field, target);
    const metadata::Image& image = field->assembly()->image();
    if (field->is_literal()) return constant_value(image, image.constant_of(field->token()));
    return load(thread, field->type(), address_of(thread, field, target));
}

void api::write_field(vm::Thread& thread, vm::Field* field, vm::Object* target, const Value& value) {
    check_target(field, target);
    if (field->is_init_only() || field->is_literal()) fail("{} is read-only", full_name(field));
    void* address = address_of(thread, field, target);
    if (cost_of(thread, value.raw(), field->type()) >= no_match) {
        fail("{} is a {}, and cannot be set to {}", full_name(field), full_name(field->type()), describe(value.raw()));
    }
    assign(thread, value.raw(), field->type(), address);
}

Field Reflection::wrap(vm::Thread& thread, vm::Field* field) {
    return {wrap(thread, field->owner()), field->token().value, field->name()};
}

Type Field::type() const {
    return inside_of(*this,
                     [&](vm::Thread& thread) { return Reflection::wrap(thread, Reflection::unwrap(*this)->type()); });
}

bool Field::is_static() const { return Reflection::unwrap(*this)->is_static(); }
bool Field::is_constant() const { return Reflection::unwrap(*this)->is_literal(); }
bool Field::can_write() const { return !is_constant() && !Reflection::unwrap(*this)->is_init_only(); }

bool Field::is_public() const {
    return (Reflection::unwrap(*this)->flags() & metadata::access::mask) == metadata::access::public_;
}

Value Field::get(const Object& target) const {
    return inside_of(*this, [&](vm::Thread& thread) {
        return api::read_field(thread, Reflection::unwrap(*this), Access::unwrap(thread, target));
    });
}

void Field::set(const Object& target, const Value& value) const {
    inside_of(*this, [&](vm::Thread& thread) {
        api::write_field(thread, Reflection::unwrap(*this), Access::unwrap(thread, target), value);
    });
}

Property Reflection::property(vm::Thread& thread, vm::Type* owner, metadata::Token token, vm::Method* getter,
                              vm::Method* setter) {
    Property property(wrap(thread, owner), token.value, owner->assembly()->image().property(token).name());
    property.getter_ = getter;
    property.setter_ = setter;
    return property;
}

Type Property::type() const {
    return getter_ != nullptr ? getter()->result_type() : setter()->parameters().at(0).type();
}

std::optional<Method> Property::getter() const { return wrap_accessor(*this, getter_); }
std::optional<Method> Property::setter() const { return wrap_accessor(*this, setter_); }
bool Property::is_static() const { return (can_read() ? getter() : setter())->is_static(); }
bool Property::is_public() const {
    return (can_read() && getter()->is_public()) || (can_write() && setter()->is_public());
}

Value Property::get(const Object& target) const { return call_accessor(*this, getter_, "getter", target, {}); }

void Property::set(const Object& target, const Value& value) const {
    call_accessor(*this, setter_, "setter", target, Arguments(&value, 1));
}

}  // namespace kiln
