// System.RuntimeFieldHandle.

#include "corelib/reflection/reflection.hpp"
#include "types/casting.hpp"
#include "vm/editing/added_fields.hpp"
#include "vm/objects/modules.hpp"
#include "vm/objects/statics.hpp"
#include "vm/unloading/keepers.hpp"

namespace kiln::corelib {
namespace {

struct TypedReference {
    std::byte* value;
    TypeHandle type;
};

Field* field_from(Object* info) { return vm::field_of<Field*>(info, CoreField::field_info_handle); }

uint32_t get_attributes(Field* field) { return field->flags(); }
uint32_t get_token(Field* field) { return field->token().value; }
bool acquires_context_from_this(Field*) { return false; }
Object* get_keeper(Thread& thread, Field* field) { return vm::keeper_of(thread, owner_of(field)); }

const char* get_name(Thread&, Field* field) { return field->name().data(); }
Type* get_owner(Thread&, Field* field) { return field->owner()->complete(); }
Field* get_for_instantiation(Thread&, Field* field, Type* owner) { return owner->field(field->token()); }

/// CoreLib's fast path assumes that a static struct is boxed, and in kiln it is not.
bool supports_fast_path(Thread&, Object* info) {
    Field* field = field_from(info);
    return !field->is_thread_static() && !field->is_added() && !(field->is_static() && field->type()->is_struct());
}

/// From an object's data, or from the start of a value.
uint32_t data_offset(Field* field) {
    return field->offset() - (field->owner()->is_value_type() ? 0 : Object::data_offset);
}

uint32_t get_offset(Thread&, Object* info) { return data_offset(field_from(info)); }
std::byte* get_static_address(Thread& thread, Object* info) { return vm::static_address(thread, field_from(info)); }

void get_reference(Thread& thread, Field* field, OnStack<> instance, std::byte** result) {
    *result = vm::field_address(thread, field, *instance);
}

Bool get_rva_data(Thread&, Field* field, const void** address, uint32_t* size) {
    if (field == nullptr || !field->has_rva()) return false;
    metadata::Bytes data = field->rva_data();
    *address = data.data();
    *size = static_cast<uint32_t>(data.size());
    return true;
}

/// Initialises the field's class, and returns whether that has finished. A failure is reported like an exception from
/// an invoked method.
bool initialize_owner(Thread& thread, Field* field) {
    try {
        vm::initialize_with_modules(thread, field->owner());
    } catch (const vm::PendingException&) {
        if (vm::pending_abort(thread) != vm::Abort::none) throw;
        Object* cause = vm::take_pending(thread);
        Type* type = vm::corelib_type(thread.runtime, "System.Reflection.TargetInvocationException");
        Object* wrapper = vm::new_object(thread, type);
        Type* exception = type->loader().known(Known::exception);
        vm::call(thread, type->find_method(".ctor", {&exception, 1}), wrapper, cause);
        vm::raise(thread, wrapper);
    }
    return vm::is_initialized(thread.runtime, field->owner());
}

Object* read(Thread& thread, Field* field, const std::byte* address) {
    Type* type = field->type();
    if (type->is_byref() || type->is_byref_like())
        raise_resource(thread, "System.NotSupportedException", "NotSupported_ByRefLike");
    if (type->is_function_pointer()) return vm::box(thread, type->loader().known(Known::native_int), address);
    if (!type->is_pointer()) return vm::box(thread, type, address);
    return vm::call<Object*>(thread, vm::corelib_method(thread.runtime, "System.Reflection.Pointer", "Box"),
                             load_unaligned<void*>(address), vm::runtime_type(thread, type));
}

/// CoreLib has checked and widened `value`. For a `Nullable<T>` field it may be a box of the `Nullable` or of `T`.
void write(Thread& thread, Type* type, std::byte* address, Object* value) {
    if (type->is_reference()) return vm::store_reference(thread, address, value);
    if (value == nullptr) {
        std::vector<uint64_t> zeros(type->size() / 8 + 1);
        return vm::copy_value(thread, type, address, zeros.data());
    }
    if (value->type->is_corelib("System.Reflection", "Pointer")) {
        return store_unaligned(address, vm::field_of<void*>(value, CoreField::pointer_address));
    }
    if (!type->is_nullable() || value->type == type) return vm::copy_value(thread, type, address, value->data());
    vm::copy_value(thread, value->type, address + type->method_table().nullable.value_offset, value->data());
    *address = std::byte{1};
}

void get_value(Thread& thread, Field* field, OnStack<> instance, QCallTypeHandle, QCallTypeHandle, Bool* initialized,
               OnStack<> result) {
    if (!*initialized) *initialized = initialize_owner(thread, field);
    *result = read(thread, field, vm::field_address(thread, field, *instance));
}

// Rejects a write to an initialised read-only static, since compiled code may have folded its value.
void check_writable(Thread& thread, Field* field, bool initialized) {
    if (field->is_static() && field->is_init_only() && initialized) {
        raise_resource(thread, "System.FieldAccessException", "RFLCT_CannotSetInitonlyStaticField",
                       {field->name(), types::full_name(field->owner())});
    }
}

void set_value(Thread& thread, Field* field, OnStack<> instance, OnStack<> value, QCallTypeHandle, QCallTypeHandle,
               Bool* initialized) {
    if (!*initialized) *initialized = initialize_owner(thread, field);
    check_writable(thread, field, *initialized);
    write(thread, field->type(), vm::field_address(thread, field, *instance), *value);
}

std::byte* address_through(Thread& thread, Field* field, const TypedReference& reference) {
    if (field->is_static()) return vm::field_address(thread, field, nullptr);
    if (!reference.type.type()->derives_from(field->owner())) {
        raise_resource(thread, "System.ArgumentException", "Arg_FieldDeclTarget",
                       {field->name(), types::full_name(field->owner()), types::full_name(reference.type.type())});
    }
    if (reference.type.type()->is_value_type()) return reference.value + field->offset();
    auto* instance = load_unaligned<Object*>(reference.value);
    if (instance == nullptr) vm::raise(thread, "System.NullReferenceException");
    return vm::field_address(thread, field, instance);
}

void get_value_direct(Thread& thread, Field* field, const TypedReference* reference, QCallTypeHandle, QCallTypeHandle,
                      OnStack<> result) {
    initialize_owner(thread, field);
    *result = read(thread, field, address_through(thread, field, *reference));
}

/// Converts a value for `SetValueDirect`, which is stricter than `SetValue`: an enum is not accepted as a number, and a
/// number is accepted for no reference type but `object`.
Object* convert_for_direct(Thread& thread, Type* type, Object* value) {
    if (value == nullptr || value->type == type) return value;
    Type* given = value->type;
    const bool is_address = type->is_pointer() || type->is_function_pointer();
    const bool gives_address = given->is(Known::native_int) || given->is_corelib("System.Reflection", "Pointer");
    if (is_address ? gives_address : type->is_primitive() && given->is_primitive()) {
        constexpr int32_t exact_binding = 0x10000;
        Object* none = nullptr;
        vm::call<bool>(thread, vm::corelib_method(thread.runtime, CoreMethod::runtime_type_check_value),
                       vm::runtime_type(thread, type), &value, none, none, exact_binding);
        return value;
    }
    if (!types::can_cast(given, type) || (given->is_primitive() && type->is_reference() && !type->is(Known::object))) {
        raise_resource(thread, "System.ArgumentException", "Arg_ObjObjEx",
                       {types::full_name(given), types::full_name(type)});
    }
    return value;
}

void set_value_direct(Thread& thread, Field* field, const TypedReference* reference, OnStack<> value, QCallTypeHandle,
                      QCallTypeHandle) {
    check_writable(thread, field, initialize_owner(thread, field));
    *value = convert_for_direct(thread, field->type(), *value);
    write(thread, field->type(), address_through(thread, field, *reference), *value);
}

}  // namespace

void add_field_handle_natives(Natives& natives) {
    constexpr std::string_view owner = "System.RuntimeFieldHandle";
    natives.add({
        leaf(owner, "GetAttributes", get_attributes),
        leaf(owner, "GetToken(IntPtr)", get_token),
        leaf(owner, "AcquiresContextFromThis", acquires_context_from_this),
        native<get_keeper>(owner, "GetLoaderAllocatorInternal"),
        native<get_name>(owner, "GetUtf8NameInternal"),
        native<get_owner>(owner, "GetApproxDeclaringMethodTable"),
        native<get_for_instantiation>(owner, "GetStaticFieldForGenericType(RuntimeFieldHandleInternal,MethodTable*)"),
        native<supports_fast_path>(owner, "IsFastPathSupported"),
        native<get_offset>(owner, "GetInstanceFieldOffset"),
        native<get_static_address>(owner, "GetStaticFieldAddress"),
        qcall<get_reference>("RuntimeFieldHandle_GetFieldDataReference"),
        qcall<get_rva_data>("RuntimeFieldHandle_GetRVAFieldInfo"),
        qcall<get_value>("RuntimeFieldHandle_GetValue"),
        qcall<set_value>("RuntimeFieldHandle_SetValue"),
        qcall<get_value_direct>("RuntimeFieldHandle_GetValueDirect"),
        qcall<set_value_direct>("RuntimeFieldHandle_SetValueDirect"),
    });
}

}  // namespace kiln::corelib
