// The members of `Object` and `Type`.

#include "api/calls.hpp"
#include "api/conversion.hpp"
#include "api/lookup.hpp"
#include "api/matching.hpp"
#include "support/error.hpp"
#include "types/names.hpp"
#include "vm/editing/added_fields.hpp"
#include "vm/objects/modules.hpp"
#include "vm/objects/objects.hpp"
#include "vm/objects/statics.hpp"

namespace kiln {
namespace {

using api::Direction;
using api::inside;
using detail::Access;
using detail::Binding;
using detail::FunctionType;
using detail::ValueType;

constexpr const ValueType* no_result = &detail::Marshal<void>::type;

/// The instance members of an object or, if that is empty, the static members of a type.
class Members {
public:
    Members(vm::Thread& thread, const Object& object)
        : thread_(thread), object_(object), type_(Access::handle_of(object).object()->type) {}
    Members(vm::Thread& thread, void* type) : thread_(thread), type_(static_cast<vm::Type*>(type)) {
        if (type_->is_open()) fail("{} needs type arguments, as in Name<int>", full_name(type_));
    }

    std::shared_ptr<const Binding> bind(std::string_view name, const FunctionType& native) const {
        const std::vector<vm::Method*> overloads = methods(name);
        if (overloads.empty()) fail("{} has no {} method `{}`", full_name(type_), sort(), name);
        return std::make_shared<Binding>(thread_, overloads, native, object_);
    }

    void read(std::string_view name, const ValueType& native, void* out) const {
        if (vm::Field* field = find_field(name, native, Direction::to_host)) {
            return api::load_value(thread_, field->type(), address_of(field), native, out);
        }
        call_accessor("get_", name, {&native, {}}, nullptr, out);
    }

    void write(std::string_view name, const ValueType& native, const void* in) const {
        if (vm::Field* field = find_field(name, native, Direction::to_script)) {
            if (field->is_init_only() || field->is_literal()) fail("{} is read-only", full_name(field));
            return api::store_value(thread_, native, in, field->type(), address_of(field));
        }
        const ValueType* parameters[] = {&native};
        call_accessor("set_", name, {no_result, parameters}, &in, nullptr);
    }

private:
    const char* sort() const { return object_ ? "instance" : "static"; }

    /// If the class has no method of this name, searches its interfaces, to find explicit and default implementations.
    std::vector<vm::Method*> methods(std::string_view name) const {
        std::vector<vm::Method*> found = api::methods_named(type_, name, !object_);
        if (!found.empty() || !object_) return found;
        for (vm::Type* interface : type_->interfaces()) {
            for (vm::Method* method : api::methods_named(interface, name, false)) found.push_back(method);
        }
        return found;
    }

    vm::Field* find_field(std::string_view name, const ValueType& native, Direction direction) const {
        vm::Field* field = type_->find_field(name);
        if (field == nullptr || field->is_static() != !object_) return nullptr;
        if (api::cost_of(native, field->type(), direction) >= api::no_match) {
            fail("{} is a {}, not {}{}", full_name(field), full_name(field->type()), api::describe(native),
                 api::explain_mismatch(native, field->type()));
        }
        return field;
    }

    void* address_of(vm::Field* field) const {
        if (field->is_literal()) return constant_of(field);
        if (field->is_static()) vm::initialize_with_modules(thread_, field->owner());
        return vm::field_address(thread_, field, field->is_static() ? nullptr : Access::handle_of(object_).object());
    }

    /// A `const` has no storage, only bytes in the metadata.
    void* constant_of(vm::Field* field) const {
        const metadata::Image& image = field->assembly()->image();
        const auto row = image.constant(image.constant_of(field->token()));
        const metadata::Bytes bytes = row.value();
        if (!field->type()->is_reference()) {
            if (bytes.size() < field->type()->size()) image.fail("a constant is too short for its field");
            return const_cast<uint8_t*>(bytes.data());
        }
        if (static_cast<types::ElementType>(row.type()) == types::ElementType::string) {
            vm::String* text = vm::new_string(thread_, bytes.size() / 2);
            std::memcpy(text->chars(), bytes.data(), text->length * 2);
            constant_ = text;
        }
        return &constant_;
    }

    void call_accessor(const char* prefix, std::string_view name, const FunctionType& native, const void* const* in,
                       void* out) const {
        const std::vector<vm::Method*> accessors = methods(prefix + std::string(name));
        if (accessors.empty()) {
            fail("{} has no {} field or {} property `{}`", full_name(type_), sort(), in ? "writable" : "readable",
                 name);
        }
        api::call_bound(thread_, Binding(thread_, accessors, native, object_), in, out);
    }

    vm::Thread& thread_;
    Object object_;
    vm::Type* type_;
    mutable vm::Object* constant_ = nullptr;
};

const detail::RuntimeState& state_of(const Object& object) { return *Access::handle_of(object).state; }

}  // namespace

Type Object::type() const {
    return inside(state_of(*this), [&](vm::Thread&) { return Access::wrap(*handle_->state, handle_->object()->type); });
}

std::shared_ptr<const Binding> Object::bind(std::string_view name, const FunctionType& type) const {
    return inside(state_of(*this), [&](vm::Thread& thread) { return Members(thread, *this).bind(name, type); });
}

void Object::read(std::string_view name, const ValueType& type, void* out) const {
    inside(state_of(*this), [&](vm::Thread& thread) { Members(thread, *this).read(name, type, out); });
}

void Object::write(std::string_view name, const ValueType& type, const void* in) const {
    inside(state_of(*this), [&](vm::Thread& thread) { Members(thread, *this).write(name, type, in); });
}

void Object::convert(const ValueType& wanted, void* out) const {
    using enum detail::Kind;
    if (!handle_ && (wanted.kind == optional || wanted.kind == callable)) return;  // `out` starts empty
    const ValueType& type = wanted.kind == optional ? *wanted.element : wanted;
    if (wanted.kind == optional) out = api::resize(wanted, out, 1);
    inside(state_of(*this), [&](vm::Thread& thread) {
        vm::Object* object = handle_->object();
        if (api::cost_of(type, object->type, Direction::to_host) >= api::no_match) {
            fail("this object is a {}, not {}{}", full_name(object->type), api::describe(type),
                 api::explain_mismatch(type, object->type));
        }
        const void* value = object->type->is_value_type() ? static_cast<void*>(object->data()) : &object;
        api::load_value(thread, object->type, value, type, out);
    });
}

bool Type::operator==(const Type& other) const { return type_ == other.type_ && state_ == other.state_; }

std::string Type::name() const {
    state_->runtime();
    return full_name(static_cast<vm::Type*>(type_));
}

Object Type::construct(const FunctionType& native, const void* const* arguments) const {
    return inside(*state_, [&](vm::Thread& thread) {
        auto* type = static_cast<vm::Type*>(type_);
        if (type->is_abstract()) fail("cannot create a {}: it is abstract, static or an interface", full_name(type));
        if (type->is_open()) fail("{} needs type arguments, as in Name<int>", full_name(type));
        if (!type->is_defined() || type->is(vm::Known::string) || type->is_delegate() || type->is_nullable() ||
            type->is_void() || type->is_byref_like()) {
            fail("cannot create a {} with a constructor: pass a C++ value where one is needed", full_name(type));
        }
        const std::vector<vm::Method*> constructors = api::methods_named(type, ".ctor", false);
        vm::initialize_modules(thread, type);
        Object object = Access::wrap(thread, vm::new_object(thread, type));
        if (type->is_value_type() && native.parameters.empty() && !type->default_constructor()) return object;
        if (constructors.empty()) fail("{} has no constructor", full_name(type));
        api::call_bound(thread, Binding(thread, constructors, native, object), arguments, nullptr);
        return object;
    });
}

std::shared_ptr<const Binding> Type::bind(std::string_view name, const FunctionType& type) const {
    return inside(*state_, [&](vm::Thread& thread) { return Members(thread, type_).bind(name, type); });
}

void Type::read(std::string_view name, const ValueType& type, void* out) const {
    inside(*state_, [&](vm::Thread& thread) { Members(thread, type_).read(name, type, out); });
}

void Type::write(std::string_view name, const ValueType& type, const void* in) const {
    inside(*state_, [&](vm::Thread& thread) { Members(thread, type_).write(name, type, in); });
}

}  // namespace kiln
