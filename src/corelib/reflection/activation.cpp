// Making objects of a type that is known only at run time.

#include "corelib/reflection/reflection.hpp"
#include "vm/calls/stub_builder.hpp"
#include "vm/objects/modules.hpp"
#include "vm/objects/statics.hpp"

namespace kiln::corelib {
namespace {

using cil::Op;
using types::Callable;

Object* allocate(Thread& thread, Type* type) { return vm::new_object(thread, type); }

void allocate_initialized(Thread& thread, Type* type, OnStack<> result) {
    vm::initialize_with_modules(thread, type);
    *result = vm::new_object(thread, type);
}

/// A managed function pointer, `object (void* type)`.
Callable* allocator(Thread& thread) {
    static const Native function = native<allocate>("", "");
    types::Loader& loader = thread.runtime.loader();
    Type* word = loader.known(Known::native_int);
    return vm::make_native_method(thread.runtime, loader.corelib()->global_type(),
                                  {.result = loader.known(Known::object), .parameters = {&word, 1}}, function);
}

/// `missing` is the exception for a type that has no instances.
void check_allocatable(Thread& thread, Type* type, std::string_view missing) {
    if (type->is_type_desc() || type->is_void() || type->is_delegate())
        raise_resource(thread, "System.ArgumentException", "NotSupported_Type");
    if (type->is_interface()) vm::raise(thread, missing, "Cannot create an instance of an interface.");
    if (type->is_abstract()) vm::raise(thread, missing, "Cannot create an abstract class.");
    if (type->is_open())
        vm::raise(thread, missing, "Cannot create a type for which Type.ContainsGenericParameters is true.");
}

void get_activation_info(Thread& thread, OnStack<> object, Callable** allocate, Type** allocated, Callable** on_object,
                         Callable** on_value, Bool* is_public) {
    constexpr std::string_view missing = "System.MissingMethodException";
    Type* type = type_from(*object);
    if (type->is_type_desc() || type->is_array() || type->is(Known::string)) {
        vm::raise(thread, missing,
                  type->is(Known::string) ? "Uninitialized Strings cannot be created." : "Type is not supported.");
    }
    check_allocatable(thread, type, missing);
    Method* constructor = type->default_constructor();
    if (constructor == nullptr && !type->is_value_type()) {
        raise_resource(thread, missing, "Arg_NoDefCTorWithoutTypeName");
    }
    vm::initialize_modules(thread, type);
    *allocate = type->is_nullable() ? nullptr : allocator(thread);
    *allocated = type;
    *is_public = constructor == nullptr || constructor->is_public();
    bool unboxes = constructor != nullptr && type->is_value_type();
    *on_object = unboxes ? type->loader().unboxing_entry(constructor) : constructor;
    *on_value = unboxes ? constructor : nullptr;
}

Type* without_nullable(Type* type) { return type->is_nullable() ? type->arguments()[0]->complete() : type; }

void check_boxable(Thread& thread, Type* type) {
    if (type->is_byref_like()) raise_resource(thread, "System.NotSupportedException", "NotSupported_ByRefLike");
}

void get_box_info(Thread& thread, QCallTypeHandle handle, Callable** allocate, Type** allocated, uint32_t* value_offset,
                  uint32_t* size) {
    Type* type = handle.type();
    if (type->is_void()) raise_resource(thread, "System.ArgumentException", "NotSupported_Type");
    check_boxable(thread, type);
    vm::initialize_modules(thread, type);
    *allocate = allocator(thread);
    *allocated = without_nullable(type);
    *value_offset = type->is_nullable() ? type->method_table().nullable.value_offset : 0;
    *size = (*allocated)->size();
}

void get_uninitialized_info(Thread& thread, QCallTypeHandle handle, Callable** allocate, Type** allocated) {
    Type* type = handle.type();
    if (type->is_array()) raise_resource(thread, "System.ArgumentException", "NotSupported_Type");
    if (type->is(Known::string))
        vm::raise(thread, "System.ArgumentException", "Uninitialized Strings cannot be created.");
    check_allocatable(thread, type, "System.MemberAccessException");
    check_boxable(thread, type);
    *allocate = allocator(thread);
    *allocated = without_nullable(type);
    vm::initialize_modules(thread, type);
    if (!(*allocated)->is_before_field_init()) vm::initialize_class(thread, *allocated);
}

void create_for_other_arguments(Thread& thread, QCallTypeHandle model, const TypeHandle* handles, int32_t count,
                                OnStack<> result) {
    Type* type = thread.runtime.loader().instantiate(model.type()->definition(), types_from(handles, count));
    *result = vm::new_object(thread, type);
    vm::call(thread, type->default_constructor(), *result);
}

void construct_or_wrap(vm::StubBuilder& code, Method* constructor, uint32_t local) {
    Type* exception = code.loader().known(Known::exception);
    Type* wrapper = code.loader().corelib_type("System.Reflection", "TargetInvocationException");
    cil::Label done = code.new_label();
    cil::Label start = code.here();
    code.emit(Op::newobj, constructor).emit(Op::stloc, local).emit(Op::leave, done);
    cil::Label handler = code.here();
    code.emit(Op::newobj, wrapper->find_method(".ctor", {&exception, 1})).emit(Op::throw_);
    code.bind(done);
    code.add_clause({metadata::ClauseKind::catch_, start, handler, handler, done, {}, code.token_of(exception)});
}

/// `new T()` needs no reflection, since T is known. If it has no usable constructor, CoreLib's own code throws.
void generate_create_instance(vm::StubBuilder& code) {
    Type* type = code.method->arguments()[0];
    Method* constructor = type->default_constructor();
    uint32_t local = code.add_local(type);
    if (constructor != nullptr && constructor->is_public() && !type->is_abstract()) {
        construct_or_wrap(code, constructor, local);
    } else if (constructor != nullptr || !type->is_value_type()) {
        code.emit(Op::ldtoken, type).emit(Op::call, code.loader().known(Known::type)->get_method("GetTypeFromHandle"));
        code.emit(Op::call, resolve(code.loader(), CoreMethod::runtime_type_create_instance_of_t)).emit(Op::pop);
    }
    code.emit(Op::ldloc, local).emit(Op::ret);
}

}  // namespace

void add_activation_natives(Natives& natives) {
    natives.add({
        native<allocate>("System.RuntimeTypeHandle", "InternalAllocNoChecks(MethodTable*)"),
        qcall<allocate_initialized>("RuntimeTypeHandle_InternalAlloc"),
        qcall<get_activation_info>("RuntimeTypeHandle_GetActivationInfo"),
        qcall<get_box_info>("ReflectionInvocation_GetBoxInfo"),
        qcall<get_uninitialized_info>("ReflectionSerialization_GetCreateUninitializedObjectInfo"),
        qcall<create_for_other_arguments>("RuntimeTypeHandle_CreateInstanceForAnotherGenericParameter"),
        generated("System.Activator", "CreateInstance()", generate_create_instance),
    });
}

}  // namespace kiln::corelib
