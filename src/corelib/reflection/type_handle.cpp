// System.RuntimeTypeHandle: what a type is, and new types made from it.

#include <algorithm>

#include "corelib/reflection/reflection.hpp"
#include "gc/handles.hpp"
#include "gc/heap.hpp"
#include "support/bits.hpp"
#include "types/constraints.hpp"
#include "vm/memory_limit.hpp"
#include "vm/unloading/keepers.hpp"

namespace kiln::corelib {
namespace {

namespace type_flags = metadata::type_flags;

void type_for_handle(Thread& thread, TypeHandle handle, OnStack<> result) {
    *result = vm::runtime_type(thread, handle.type());
}

Object* get_assembly(Thread& thread, Object* type) { return assembly_object(thread, type_from(type)->assembly()); }
Object* get_module(Thread& thread, Object* type) { return module_object(thread, type_from(type)->assembly()); }

uint32_t get_attributes(Object* object) {
    Type* type = type_from(object);
    if (type->is_array()) return type_flags::public_ | type_flags::sealed | type_flags::serializable;
    return type->is_defined() ? type->flags() : type_flags::public_;
}

uint32_t get_token(Object* type) {
    Token token = type_from(type)->token();
    return (token ? token : Token(Table::type_def, 0)).value;
}

uint32_t get_array_rank(Object* type) { return type_from(type)->rank(); }
bool is_generic_variable(Object* type) { return type_from(type)->is_generic_parameter(); }
uint32_t get_variable_index(Object* type) { return type_from(type)->parameter_position(); }
bool contains_variables(Object* type) { return type_from(type)->is_open(); }
bool same_type(Object* left, Object* right) { return left == right; }
const char* get_name(Type* type) { return type->name().data(); }

bool is_unmanaged_function_pointer(Object* type) {
    const types::Signature* signature = type_from(type)->function_signature();
    return signature != nullptr && signature->is_unmanaged();
}

uintptr_t handle_or_null(Type* type) { return type != nullptr ? type->handle() : 0; }

uintptr_t get_element(Thread&, TypeHandle type) {
    return type.type()->is_defined() ? 0 : handle_or_null(type.type()->element());
}

void get_function_pointer_types(Thread& thread, QCallTypeHandle type, OnStack<> result) {
    const types::Signature* signature = type.type()->function_signature();
    std::vector<Type*> all{signature->result};
    all.insert(all.end(), signature->parameters.begin(), signature->parameters.end());
    *result = type_array(thread, all);
}

// CoreLib adds a vector's generic interfaces itself.
void get_interfaces(Thread& thread, Type* type, OnStack<> result) {
    TypeList interfaces = (type->is_array() ? type->parent() : type)->interfaces();
    if (!interfaces.empty()) *result = type_array(thread, interfaces);
}

void get_constraints(Thread& thread, QCallTypeHandle type, OnStack<> result) {
    *result = type_array(thread, types::constraints_of(type.type()));
}

void get_instantiation(Thread& thread, QCallTypeHandle type, OnStack<> result, Bool as_runtime_types) {
    TypeList arguments = type.type()->arguments();
    if (!arguments.empty())
        *result = type_array(thread, arguments, as_runtime_types ? Known::runtime_type : Known::type);
}

void get_definition(Thread& thread, QCallTypeHandle type, OnStack<> result) {
    *result = vm::runtime_type(thread, type.type()->definition());
}

void construct_name(Thread& thread, QCallTypeHandle type, uint32_t flags, OnStack<String> result) {
    *result = vm::new_string(thread, format_type(thread, type.type(), flags));
}

uintptr_t get_declaring_type(Thread&, TypeHandle type) { return handle_or_null(type.type()->enclosing()); }

Method* declaring_method(Type* parameter) {
    bool of_method = parameter->kind() == ElementType::mvar;
    return of_method ? parameter->assembly()->resolve_method(parameter->parameter_owner()) : nullptr;
}

uintptr_t get_declaring_type_of_variable(Thread&, TypeHandle handle) {
    Type* parameter = handle.type();
    Method* method = declaring_method(parameter);
    return (method != nullptr ? method->owner() : parameter->assembly()->resolve_type(parameter->parameter_owner()))
        ->handle();
}

void get_declaring_method(Thread& thread, QCallTypeHandle parameter, OnStack<> result) {
    if (Method* method = declaring_method(parameter.type())) *result = method_info(thread, method);
}

bool is_visible(Type* type) {
    if (type->is_generic_parameter()) return true;
    if (const types::Signature* signature = type->function_signature()) {
        return is_visible(signature->result) &&
               std::all_of(signature->parameters.begin(), signature->parameters.end(), is_visible);
    }
    if (!type->is_defined()) return is_visible(type->element());
    return is_exported(type->assembly()->image(), type->token()) &&
           std::all_of(type->arguments().begin(), type->arguments().end(), is_visible);
}

Bool get_is_visible(Thread&, QCallTypeHandle type) { return is_visible(type.type()); }

void instantiate(Thread& thread, QCallTypeHandle generic, const TypeHandle* handles, int32_t count, OnStack<> result) {
    vm::require_room_for_types(thread);
    std::vector<Type*> arguments = types_from(handles, count);
    Type* definition = generic.type()->definition();
    Type* type = thread.runtime.loader().instantiate(definition, arguments);
    check_constraints(thread, "System.TypeLoadException", types::full_name(definition), definition->arguments(),
                      arguments, {arguments});
    *result = vm::runtime_type(thread, type);
}

// CoreLib calls this only after a failure, to find the offending argument, and does not pass the other arguments.
Bool satisfies_constraints(Thread&, QCallTypeHandle parameter, QCallTypeHandle type_context, Method* method,
                           QCallTypeHandle argument) {
    Type* subject = parameter.type();
    Type* given = argument.type();
    types::GenericContext context = method != nullptr ? method->context() : type_context.type()->context();
    TypeList& own = subject->kind() == ElementType::var ? context.type_arguments : context.method_arguments;
    std::vector<Type*> replaced(own.begin(), own.end());
    replaced.at(subject->parameter_position()) = given;
    own = replaced;
    return types::find_constraint_violation({&subject, 1}, {&given, 1}, context) < 0;
}

void make_array(Thread& thread, QCallTypeHandle element, uint32_t rank, OnStack<> result) {
    vm::require_room_for_types(thread);
    *result = vm::runtime_type(thread, thread.runtime.loader().array_of(element.type(), rank));
}

template <Type* (types::Loader::*make)(Type*)>
void make_from_element(Thread& thread, QCallTypeHandle element, OnStack<> result) {
    vm::require_room_for_types(thread);
    *result = vm::runtime_type(thread, (thread.runtime.loader().*make)(element.type()));
}

Bool is_collectible(Thread&, QCallTypeHandle type) { return owner_of(type.type()).is_collectible(); }

/// An assembly has named a type in an attribute or a descriptor.
void register_dependency(Thread& thread, QCallTypeHandle type, QCallAssembly assembly) {
    types::Owner& named = owner_of(type.type());
    if (assembly.assembly != nullptr ? owner_of(assembly.assembly).depend_on(named) : !named.is_collectible()) return;
    raise_resource(thread, "System.NotSupportedException", "NotSupported_CollectibleBoundNonCollectible");
}

gc::Handle new_gc_handle(Thread& thread, QCallTypeHandle type, int32_t kind) {
    const gc::Handle handle = thread.runtime.heap().handles().create(static_cast<gc::HandleKind>(kind), nullptr);
    vm::destroy_with(thread.runtime, owner_of(type.type()), handle);
    return handle;
}

uintptr_t free_gc_handle(Thread& thread, QCallTypeHandle type, gc::Handle handle) {
    if (!owner_of(type.type()).is_collectible()) thread.runtime.heap().handles().destroy(handle);
    return 0;
}

void* allocate_memory(Thread&, QCallTypeHandle type, uint32_t size) { return owner_of(type.type()).allocate(size); }

/// The `[Guid]` if there is one, else a stable hash of the name.
void get_guid(Thread& thread, Type* type, uint8_t* result) {
    const metadata::Image& image = type->assembly()->image();
    if (Token attribute = image.find_attribute(type->token(), "System.Runtime.InteropServices", "GuidAttribute")) {
        metadata::BlobReader reader = image.reader(image.custom_attribute(attribute).value());
        reader.read<uint16_t>();
        Type* guid = vm::corelib_type(thread.runtime, "System.Guid");
        Type* string = thread.runtime.loader().known(Known::string);
        return vm::call(thread, guid->find_method(".ctor", {&string, 1}), result,
                        vm::new_string(thread, reader.serialized_string()));
    }
    uint64_t halves[2] = {1, 2};
    for (char c : types::full_name(type) + std::string(type->assembly()->name())) {
        for (uint64_t& half : halves) half = hash_mix(half, static_cast<uint8_t>(c));
    }
    std::memcpy(result, halves, sizeof(halves));
}

Bool names_equal_ignoring_case(Thread& thread, const char* left, const char* right, int32_t length) {
    return equal_ignoring_case(thread, {left, static_cast<size_t>(length)}, {right, static_cast<size_t>(length)});
}

Type* unsigned_storage(Type* type) {
    switch (ElementType storage = type->storage()) {
    case ElementType::boolean:
    case ElementType::i1: return type->loader().known(Known::u8);
    case ElementType::i2: return type->loader().known(Known::u16);
    case ElementType::i4: return type->loader().known(Known::u32);
    case ElementType::i8: return type->loader().known(Known::u64);
    case ElementType::i: return type->loader().known(Known::native_uint);
    default: return type->loader().primitive(storage);
    }
}

void get_enum_values(Thread& thread, QCallTypeHandle handle, OnStack<Array> values, OnStack<Array> names,
                     Bool with_names) {
    Type* type = handle.type();
    const metadata::Image& image = type->assembly()->image();
    std::vector<Token> literals;
    for (Token field : type->field_tokens()) {
        if ((image.field(field).flags() & metadata::field_flags::literal) != 0) literals.push_back(field);
    }
    *values = vm::new_vector(thread, unsigned_storage(type), static_cast<int64_t>(literals.size()));
    uint8_t* next = (*values)->elements<uint8_t>();
    for (Token field : literals) {
        metadata::Bytes bytes = image.constant(image.constant_of(field)).value();
        std::copy_n(bytes.begin(), std::min<size_t>(bytes.size(), type->size()), next);
        next += type->size();
    }
    if (!with_names) return;
    *names = object_array(thread, type->loader().known(Known::string), literals,
                          [&](Token field) { return vm::new_string(thread, image.field(field).name()); });
}

}  // namespace

void add_type_handle_natives(Natives& natives) {
    constexpr std::string_view owner = "System.RuntimeTypeHandle";
    natives.add({
        qcall<type_for_handle>("RuntimeTypeHandle_GetRuntimeTypeFromHandleSlow"),
        native<get_assembly>(owner, "GetAssembly"),
        native<get_module>(owner, "GetModule"),
        leaf(owner, "GetAttributes", get_attributes),
        leaf(owner, "GetToken", get_token),
        leaf(owner, "GetArrayRank", get_array_rank),
        leaf(owner, "IsGenericVariable", is_generic_variable),
        leaf(owner, "GetGenericVariableIndex(RuntimeType)", get_variable_index),
        leaf(owner, "ContainsGenericVariables(RuntimeType)", contains_variables),
        leaf(owner, "CompareCanonicalHandles", same_type),
        leaf(owner, "GetUtf8NameInternal", get_name),
        leaf(owner, "IsUnmanagedFunctionPointer", is_unmanaged_function_pointer),
        native<get_element>(owner, "GetElementTypeHandle"),
        qcall<get_function_pointer_types>("RuntimeTypeHandle_GetArgumentTypesFromFunctionPointer"),
        qcall<get_interfaces>("RuntimeTypeHandle_GetInterfaces"),
        qcall<get_constraints>("RuntimeTypeHandle_GetConstraints"),
        qcall<get_instantiation>("RuntimeTypeHandle_GetInstantiation"),
        qcall<get_definition>("RuntimeTypeHandle_GetGenericTypeDefinition"),
        qcall<construct_name>("RuntimeTypeHandle_ConstructName"),
        qcall<get_declaring_type>("RuntimeTypeHandle_GetDeclaringTypeHandle"),
        qcall<get_declaring_type_of_variable>("RuntimeTypeHandle_GetDeclaringTypeHandleForGenericVariable"),
        qcall<get_declaring_method>("RuntimeTypeHandle_GetDeclaringMethodForGenericParameter"),
        qcall<get_is_visible>("RuntimeTypeHandle_IsVisible"),
        qcall<instantiate>("RuntimeTypeHandle_Instantiate"),
        qcall<satisfies_constraints>("RuntimeTypeHandle_SatisfiesConstraints"),
        qcall<make_array>("RuntimeTypeHandle_MakeArray"),
        qcall<make_from_element<&types::Loader::vector_of>>("RuntimeTypeHandle_MakeSZArray"),
        qcall<make_from_element<&types::Loader::byref_to>>("RuntimeTypeHandle_MakeByRef"),
        qcall<make_from_element<&types::Loader::pointer_to>>("RuntimeTypeHandle_MakePointer"),
        qcall<is_collectible>("RuntimeTypeHandle_IsCollectible"),
        qcall<register_dependency>("RuntimeTypeHandle_RegisterCollectibleTypeDependency"),
        qcall<new_gc_handle>("QCall_GetGCHandleForTypeHandle"),
        qcall<free_gc_handle>("QCall_FreeGCHandleForTypeHandle"),
        qcall<allocate_memory>("RuntimeTypeHandle_AllocateTypeAssociatedMemory"),
        qcall<get_guid>("ReflectionInvocation_GetGuid"),
        qcall<names_equal_ignoring_case>("MdUtf8String_EqualsCaseInsensitive"),
        qcall<get_enum_values>("Enum_GetValuesAndNames"),
    });
}

}  // namespace kiln::corelib
