// System.RuntimeTypeHandle: a type's methods, fields and slots.

#include <algorithm>
#include <atomic>

#include "corelib/reflection/reflection.hpp"
#include "types/casting.hpp"

namespace kiln::corelib {
namespace {

using types::MethodKind;

uint32_t slot_count(Type* type) {
    uint32_t count = 0;
    for (; type != nullptr; type = type->parent()) count += type->method_tokens().size();
    return count;
}

int32_t get_slot_count(Thread&, Object* type) { return static_cast<int32_t>(slot_count(type_from(type))); }
int32_t get_interface_slot_count(Thread&, QCallTypeHandle type) {
    return static_cast<int32_t>(slot_count(type.type()));
}

/// Null for a method of an interface that is not virtual.
Method* get_method_at(Thread& thread, Type* type, uint32_t slot) {
    if (slot >= slot_count(type)) raise_resource(thread, "System.ArgumentException", "Arg_ArgumentOutOfRangeException");
    Type* owner = type;
    while (slot < slot_count(owner->parent())) owner = owner->parent();
    Method* method = owner->method(owner->method_tokens()[slot - slot_count(owner->parent())]);
    if (type->is_interface()) return method->is_virtual() ? method : nullptr;
    return method->is_virtual() ? types::find_override(type, method) : method;
}

Method* get_first_method(Thread&, Object* object) {
    Type* type = type_from(object);
    if (type->is_array()) return type->loader().array_method(type, MethodKind::array_get);
    Token first = type->method_tokens().first();
    return first ? type->method(first) : nullptr;
}

Method* next_array_method(Method* method) {
    Type* array = method->owner();
    types::Loader& loader = array->loader();
    if (method->kind() == MethodKind::array_get) return loader.array_method(array, MethodKind::array_set);
    if (method->kind() == MethodKind::array_set) return loader.array_method(array, MethodKind::array_address);
    uint32_t count = array->rank();
    if (method->kind() == MethodKind::array_constructor) count += method->signature().parameters.size();
    return types::has_array_constructor(array, count) ? loader.array_method(array, MethodKind::array_constructor, count)
                                                      : nullptr;
}

void get_next_method(Thread&, Method** current) {
    Type* owner = (*current)->owner();
    const metadata::TokenRange tokens = owner->method_tokens();
    const uint32_t next = tokens.index_of((*current)->token()) + 1;
    *current = owner->is_array()      ? next_array_method(*current)
               : next < tokens.size() ? owner->method(tokens[next])
                                      : nullptr;
}

/// Lists instance fields, then static ones; literals have no handle. If `count` is too small, sets it to the number
/// needed and returns false.
Bool get_fields(Thread&, Type* type, Field** result, int32_t* count) {
    namespace flags = metadata::field_flags;
    std::vector<Field*> fields;
    for (const uint32_t wanted : {0U, flags::static_}) {
        for (Token token : type->field_tokens()) {
            uint32_t kind = type->assembly()->image().field(token).flags() & (flags::static_ | flags::literal);
            if (kind == wanted) fields.push_back(type->field(token));
        }
    }
    bool fits = fields.size() <= static_cast<size_t>(*count);
    if (fits) std::copy(fields.begin(), fields.end(), result);
    *count = static_cast<int32_t>(fields.size());
    return fits;
}

void verify_interface(Thread& thread, QCallTypeHandle type, QCallTypeHandle interface) {
    if (!interface.type()->is_interface()) {
        vm::raise(thread, "System.ArgumentException", "Type passed must be an interface.");
    }
    if (type.type()->is_interface())
        vm::raise(thread, "System.ArgumentException", "'this' type cannot be an interface itself.");
    if (!types::can_cast(type.type(), interface.type()))
        vm::raise(thread, "System.ArgumentException", "Interface not found.");
}

Method* get_implementation(Thread&, QCallTypeHandle type, QCallTypeHandle, Method* declaration) {
    if (declaration->is_static()) return types::find_implementation(type.type(), declaration);
    Method* found = types::find_implementation(type.type(), declaration, types::OnConflict::ignore_all);
    return found != nullptr && found->is_abstract() && found->owner()->is_interface() ? nullptr : found;
}

/// Whether a stream overrides the Begin/End pair for reading, or for writing. Caches both answers in the flags that
/// CoreLib reads.
Bool stream_overrides(Thread& thread, Type* type, Bool reading) {
    constexpr uint32_t checked = 0x400, overrides_read = 0x800, overrides_write = 0x1000;
    Type* stream = vm::corelib_type(thread.runtime, "System.IO.Stream");
    auto overrides = [&](std::string_view name) {
        return types::find_override(type, stream->get_method(name))->owner() != stream;
    };
    bool read = overrides("BeginRead") || overrides("EndRead");
    bool write = overrides("BeginWrite") || overrides("EndWrite");
    std::atomic_ref(type->method_table().auxiliary->flags) |=
        checked | (read ? overrides_read : 0) | (write ? overrides_write : 0);
    return reading ? read : write;
}

}  // namespace

uint32_t reflection_slot(Method* method) {
    Method* root = types::root_declaration(method->definition());
    Type* owner = root->owner();
    return root->token() ? slot_count(owner->parent()) + owner->method_tokens().index_of(root->token())
                         : slot_count(owner);
}

void add_type_members_natives(Natives& natives) {
    constexpr std::string_view owner = "System.RuntimeTypeHandle";
    natives.add({
        native<get_slot_count>(owner, "GetNumVirtuals"),
        qcall<get_interface_slot_count>("RuntimeTypeHandle_GetNumVirtualsAndStaticVirtuals"),
        qcall<get_method_at>("RuntimeTypeHandle_GetMethodAt"),
        native<get_first_method>(owner, "GetFirstIntroducedMethod"),
        native<get_next_method>(owner, "GetNextIntroducedMethod"),
        qcall<get_fields>("RuntimeTypeHandle_GetFields"),
        qcall<verify_interface>("RuntimeTypeHandle_VerifyInterfaceIsImplemented"),
        qcall<get_implementation>("RuntimeTypeHandle_GetInterfaceMethodImplementation"),
        qcall<stream_overrides>("Stream_HasOverriddenSlow"),
    });
}

}  // namespace kiln::corelib
