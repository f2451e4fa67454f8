// Classes, structs and enums that C binds.

#include <bit>
#include <forward_list>

#include "api/conversion.hpp"
#include "api/dynamic/scalars.hpp"
#include "api/matching.hpp"
#include "c_runtime/handles.hpp"
#include "c_runtime/host_functions.hpp"
#include "c_runtime/host_values.hpp"
#include "c_runtime/scalar_types.hpp"
#include "types/names.hpp"

using namespace kiln;
using namespace kiln::c;

namespace {

using detail::ClassDescription;
using detail::Kind;
using detail::MemberDescription;
using ClassForm = ClassDescription::Form;
using MemberForm = MemberDescription::Form;

kiln_class& new_class(kiln_runtime* runtime, const char* name, ClassForm form, detail::ValueType value,
                      kiln_kind kind) {
    kiln_class& bound = required(runtime, "runtime").types->new_class(required_text(name, "name"), form);
    detail::ValueType pointer = scalar_type(KILN_KIND_POINTER);
    value.identity = pointer.identity = &bound.identity;
    bound.value = {value, kind, false, bound.name};
    bound.pointer = bound.self = {pointer, KILN_KIND_POINTER, form == ClassForm::reference, bound.name};
    bound.self.element = &bound.value;
    bound.self.spelling = "this " + bound.name;
    bound.owned = {{.kind = Kind::unique, .identity = &bound.identity, .ownership = &bound.ownership},
                   KILN_KIND_POINTER,
                   true,
                   "owned " + bound.name};
    return bound;
}

kiln_class* add_class(kiln_class& bound, ClassDescription description) {
    description.form = bound.form;
    description.name = bound.name.c_str();
    description.type = &bound.value;
    detail::add_class(bound.types.state, description);
    bound.types.publish(bound);
    return &bound;
}

uint32_t checked_size(size_t size) {
    if (size > INT32_MAX) fail("a class cannot have {} bytes", size);
    return static_cast<uint32_t>(size);
}

kiln_class* add_struct(kiln_runtime* runtime, const char* name, ClassForm form, size_t size, size_t alignment) {
    const detail::ValueType value{Kind::structure, checked_size(size), checked_size(alignment)};
    kiln_class& bound = new_class(runtime, name, form, value, KILN_KIND_BYTES);
    if (size == 0 || !std::has_single_bit(alignment) || size % alignment != 0) {
        fail("a struct cannot have {} bytes and an alignment of {}", size, alignment);
    }
    return add_class(bound, {});
}

kiln_class& with_members(kiln_class* owner) {
    if (required(owner, "owner").form == ClassForm::enumeration) fail("the enum {} has only constants", owner->name);
    return *owner;
}

kiln_class& with_identity(kiln_class* type) {
    if (required(type, "type").form != ClassForm::reference) fail("{} is copied, so it has no identity", type->name);
    return *type;
}

detail::EventSource* add_member(kiln_class& owner, MemberDescription member, const HostDeclaration& declared) {
    std::vector<const char*> names;
    for (const std::string& name : declared.parameter_names) names.push_back(name.c_str());
    member.name = declared.name.c_str();
    member.is_static = declared.is_static;
    member.parameter_names = names;
    return detail::add_member(owner.types.state, &owner.identity, member);
}

HostDeclaration parse_variable(kiln_class& owner, const char* text) {
    HostDeclaration parsed = owner.types.parse(required_text(text, "declaration"));
    if (parsed.type == nullptr || parsed.type->kind == Kind::none || parsed.name.empty() || parsed.has_parameters) {
        fail("`{}` does not declare a field or a property, as `int Health` does", text);
    }
    return parsed;
}

void add_field(kiln_class& owner, const char* declaration, uintptr_t offset, bool is_static) {
    HostDeclaration parsed = parse_variable(owner, declaration);
    const HostType& type = *parsed.type;
    if (type.kind > Kind::structure || type.is_class || type.element != nullptr) {
        fail("a field must be a number, an enum, a pointer or a struct: make `{}` a property", declaration);
    }
    if (parsed.is_static && !is_static) fail("`{}` needs kiln_class_static_field", declaration);
    if (!is_static && (offset > owner.value.size || type.size > owner.value.size - offset)) {
        fail("`{}` at offset {} does not lie within the {} bytes of {}", declaration, offset, owner.value.size,
             owner.name);
    }
    parsed.is_static = is_static;
    add_member(owner, {.form = MemberForm::field, .type = &type, .offset = offset, .is_read_only = parsed.is_read_only},
               parsed);
}

const HostType* self_of(const kiln_class& owner, const HostDeclaration& member) {
    return member.is_static ? nullptr : &owner.self;
}

}  // namespace

kiln_class* kiln_bind_class(kiln_runtime* runtime, const char* name, size_t size, kiln_class* base,
                            kiln_release destroy, kiln_error** error) {
    return guard(error, [&] {
        if (base != nullptr && &base->types != required(runtime, "runtime").types.get()) {
            fail("the base class {} belongs to another runtime", base->name);
        }
        kiln_class& bound =
            new_class(runtime, name, ClassForm::reference,
                      {Kind::instance, checked_size(size), alignof(std::max_align_t)}, KILN_KIND_POINTER);
        bound.ownership = {.destroy = destroy, .destroys_derived = true};
        bound.base = base;
        for (kiln_class* above = base; above != nullptr; above = above->base) {
            if (above->ownership.destroy != destroy) above->ownership.destroys_derived = false;
        }
        return add_class(bound, {.base = base != nullptr ? &base->identity : nullptr});
    });
}

kiln_class* kiln_bind_struct(kiln_runtime* runtime, const char* name, size_t size, size_t alignment,
                             kiln_error** error) {
    return guard(error, [&] { return add_struct(runtime, name, ClassForm::structure, size, alignment); });
}

kiln_class* kiln_bind_existing(kiln_runtime* runtime, const char* name, size_t size, size_t alignment,
                               kiln_error** error) {
    return guard(error, [&] { return add_struct(runtime, name, ClassForm::existing, size, alignment); });
}

kiln_class* kiln_bind_enum(kiln_runtime* runtime, const char* name, kiln_kind kind, bool is_flags, kiln_error** error) {
    return guard(error, [&] {
        required(runtime, "runtime");
        if (!api::is_integer(kind)) fail("the kind of an enum must be that of an integer, not {}", kind);
        detail::ValueType value = scalar_type(kind);
        value.kind = Kind::enumeration;
        return add_class(new_class(runtime, name, ClassForm::enumeration, value, kind),
                         {.is_signed = api::is_signed(kind), .is_flags = is_flags});
    });
}

bool kiln_class_field(kiln_class* owner, const char* declaration, size_t offset, kiln_error** error) {
    return guard(error, [&] { add_field(with_members(owner), declaration, offset, false); });
}

bool kiln_class_static_field(kiln_class* owner, const char* declaration, void* address, kiln_error** error) {
    return guard(error, [&] {
        if (address == nullptr) fail_null("address");
        add_field(with_members(owner), declaration, reinterpret_cast<uintptr_t>(address), true);
    });
}

bool kiln_class_constructor(kiln_class* owner, const char* declaration, kiln_function function, void* data,
                            kiln_release release, kiln_error** error) {
    return guard(error, [&] {
        const FunctionData owned = own_data(data, release);
        kiln_class& bound = with_members(owner);
        HostDeclaration parsed = bound.types.parse(required_text(declaration, "declaration"));
        if (parsed.type != nullptr || parsed.is_static || parsed.is_read_only) {
            fail("`{}` does not declare a constructor, as `(int health)` does", declaration);
        }
        const bool is_struct = bound.form == ClassForm::structure;
        if (!is_struct && bound.ownership.destroy == nullptr) {
            fail("{} needs a `destroy` function, since the script owns what it constructs", bound.name);
        }
        parsed.name = ".ctor";
        parsed.is_static = true;
        OwnedFunction body = new_function(bound.types, is_struct ? bound.value : bound.owned, nullptr,
                                          parsed.parameters, function, owned);
        add_member(bound, {.form = MemberForm::constructor, .function = body.release()}, parsed);
    });
}

bool kiln_class_method(kiln_class* owner, const char* declaration, kiln_function function, void* data,
                       kiln_release release, kiln_error** error) {
    return guard(error, [&] {
        const FunctionData owned = own_data(data, release);
        kiln_class& bound = with_members(owner);
        const HostDeclaration parsed = parse_function(bound.types, declaration, true);
        OwnedFunction body =
            new_function(bound.types, *parsed.type, self_of(bound, parsed), parsed.parameters, function, owned);
        add_member(bound, {.form = MemberForm::method, .function = body.release()}, parsed);
    });
}

bool kiln_class_property(kiln_class* owner, const char* declaration, kiln_function getter, kiln_function setter,
                         void* data, kiln_release release, kiln_error** error) {
    return guard(error, [&] {
        const FunctionData owned = own_data(data, release);
        kiln_class& bound = with_members(owner);
        if (getter == nullptr) fail_null("getter");
        const HostDeclaration parsed = parse_variable(bound, declaration);
        if (parsed.is_read_only && setter != nullptr) fail("`{}` cannot have a setter", declaration);
        const HostType* self = self_of(bound, parsed);
        OwnedFunction get = new_function(bound.types, *parsed.type, self, {}, getter, owned), set;
        if (setter != nullptr) {
            set = new_function(bound.types, bound.types.scalar(KILN_KIND_NULL), self, {parsed.type}, setter, owned);
        }
        add_member(bound, {.form = MemberForm::property, .function = get.release(), .setter = set.release()}, parsed);
    });
}

bool kiln_class_constant(kiln_class* enumeration, const char* name, int64_t value, kiln_error** error) {
    return guard(error, [&] {
        kiln_class& bound = required(enumeration, "enumeration");
        if (bound.form != ClassForm::enumeration) fail("{} is not an enum", bound.name);
        const kiln_kind kind = bound.value.value_kind;
        const uint64_t bits =
            detail::scalar_of(kiln_i64(value), kind == KILN_KIND_U64 ? kiln_kind{KILN_KIND_I64} : kind);
        add_member(bound, {.form = MemberForm::constant, .value = bits},
                   {.is_static = true, .name = std::string(required_text(name, "name"))});
    });
}

kiln_event* kiln_class_event(kiln_class* owner, const char* declaration, kiln_error** error) {
    return guard(error, [&] {
        kiln_class& bound = with_members(owner);
        HostDeclaration parsed = parse_function(bound.types, declaration, true);
        if (parsed.type->kind != Kind::none) fail("the event `{}` must return void", declaration);
        std::vector<const detail::ValueType*> parts{parsed.type};
        if (!parsed.is_static) parts.push_back(&with_identity(&bound).self);
        for (const detail::ValueType* parameter : parsed.parameters) {
            check_givable(static_cast<const HostType&>(*parameter));
            parts.push_back(parameter);
        }
        parsed.parameter_names.clear();
        kiln_event& event = bound.types.new_event(bound.types.signature(parts));
        event.source = {add_member(bound, {.form = MemberForm::event, .type = &bound.types.callable(parts)}, parsed),
                        detail::release_event};
        return &event;
    });
}

bool kiln_event_raise(kiln_event* event, const kiln_value* arguments, size_t count, kiln_error** error) {
    return guard(error, [&] {
        const HostSignature& signature = required(event, "event").signature;
        if (count != signature.count()) fail("this event takes {} arguments, not {}", signature.count(), count);
        const Arguments values = arguments_at(arguments, count);
        std::forward_list<Given> given;
        const void* addresses[most_parameters] = {};
        for (size_t at = 0; at < count; ++at) {
            const HostType& type = signature.parameter(at);
            addresses[at] = given.emplace_front(event->types, type, values[at].raw()).in();
            if (type.kind == Kind::pointer && type.element != nullptr &&
                load_unaligned<void*>(addresses[at]) == nullptr) {
                fail("argument {} of this event cannot be null", at + 1);
            }
        }
        detail::raise_event(event->source.get(), addresses);
    });
}

kiln_object* kiln_class_wrap(kiln_class* type, void* instance, bool gives, kiln_error** error) {
    return guard(error, [&] {
        kiln_class& bound = with_identity(type);
        if (instance == nullptr) fail_null("instance");
        if (gives && bound.ownership.destroy == nullptr)
            fail("{} has no `destroy` function to be owned with", bound.name);
        const HostType& passed = gives ? bound.owned : bound.pointer;
        const Given given(bound.types, passed, kiln_pointer(instance));
        return new_handle(api::inside(bound.types.state, [&](vm::Thread& thread) {
            vm::Object* wrapper = nullptr;
            api::store_value(thread, passed, given.in(), thread.runtime.loader().known(vm::Known::object), &wrapper);
            return detail::Access::wrap(thread, wrapper);
        }));
    });
}

void* kiln_class_unwrap(kiln_class* type, const kiln_object* object, kiln_error** error) {
    return guard(error, [&] {
        kiln_class& bound = with_identity(type);
        return api::inside(bound.types.state, [&](vm::Thread& thread) {
            vm::Object* wrapper = detail::Access::unwrap(thread, required_object(object, "object"));
            if (!wrapper->type->is_reference() ||
                api::cost_of(bound.pointer, wrapper->type, api::Direction::to_host) >= api::no_match) {
                fail("a {} is not a {}", full_name(wrapper->type), bound.name);
            }
            void* instance = nullptr;
            api::load_value(thread, wrapper->type, &wrapper, bound.pointer, &instance);
            return instance;
        });
    });
}

bool kiln_class_revoke(kiln_class* type, void* instance, kiln_error** error) {
    return guard(error, [&] {
        kiln_class& bound = with_identity(type);
        if (instance == nullptr) fail_null("instance");
        detail::revoke(bound.types.state, &bound.identity, instance);
    });
}

bool kiln_runtime_api_assembly(kiln_runtime* runtime, kiln_value* image, kiln_error** error) {
    return guard_value(image, error, [&] {
        const std::vector<uint8_t> bytes = required(runtime, "runtime").runtime.api_assembly();
        return Value::bytes(std::as_bytes(std::span(bytes)));
    });
}
