// RuntimeHelpers, MethodTable and ValueType.

#include <cstring>

#include "corelib/natives.hpp"
#include "corelib/reflection/reflection.hpp"
#include "types/dispatch.hpp"
#include "types/held_types.hpp"
#include "vm/objects/modules.hpp"
#include "vm/objects/statics.hpp"
#include "vm/program.hpp"
#include "vm/tiering/engine.hpp"
#include "vm/tiering/method_state.hpp"

namespace kiln::corelib {

namespace {

constexpr std::string_view helpers = "System.Runtime.CompilerServices.RuntimeHelpers";
constexpr std::string_view method_table = "System.Runtime.CompilerServices.MethodTable";

int32_t identity_hash(Thread& thread, OnStack<> object) { return thread.runtime.heap().identity_hash(*object); }

/// After 0, CoreLib asks `identity_hash`, which may throw.
int32_t try_identity_hash(Object* object) try {
    return object != nullptr ? identity_hash(vm::current_thread(), &object) : 0;
} catch (const std::bad_alloc&) {
    return 0;
}

uint32_t field_bytes(TypeHandle handle) {
    Type* type = handle.type();
    return type->is_value_type() ? type->size() : type->shape().fixed_size - Object::data_offset;
}

bool have_equal_contents(Object* a, Object* b) {
    return std::memcmp(a->data(), b->data(), field_bytes({reinterpret_cast<uintptr_t>(a->type)})) == 0;
}

void allocate_clone(Thread& thread, OnStack<> handle) {
    Type* type = (*handle)->type;
    auto* array = static_cast<Array*>(*handle);
    if (type->is(Known::string)) {
        *handle = vm::new_string(thread, array->length);
    } else if (type->is_vector()) {
        *handle = vm::new_vector(thread, type->element(), array->length);
    } else if (type->is_array()) {
        uint32_t rank = type->rank();
        *handle = vm::new_array(thread, type, {array->lengths(), rank}, {array->lower_bounds(rank), rank});
    } else {
        *handle = vm::new_object(thread, type);
    }
}

void run_class_constructor(Thread& thread, QCallTypeHandle handle) {
    Type* type = handle.type();
    if (type->is_defined() && !type->is_open()) vm::initialize_with_modules(thread, type);
}

void run_module_constructor(Thread& thread, QCallAssembly module) { vm::initialize_module(thread, module.assembly); }

void prepare_delegate(void* /*delegate*/) {}
void prepare_dynamic_method(Thread& thread, Method* method) { thread.runtime.engine().prepare_ahead(thread, method); }

void prepare_method(Thread& thread, Method* method, void* /*arguments*/, int32_t /*count*/) {
    vm::initialize_modules(thread, method);
    if (!method->is_open() && (method->has_body() || vm::is_dynamic(method)))
        thread.runtime.engine().prepare_ahead(thread, method);
}

bool has_sufficient_stack(Thread& thread) {
    constexpr uintptr_t sufficient = 128 << 10;
    uintptr_t margin = std::min(sufficient, (thread.stack.high - thread.stack_limit) / 4);
    return reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) > thread.stack_limit + margin;
}

int32_t size_of(Thread& /*thread*/, QCallTypeHandle handle) {
    return handle.type()->is_void() || handle.type()->is_open() ? -1 : static_cast<int32_t>(handle.type()->size());
}

void entry_assembly(Thread& thread, OnStack<> result) {
    if (types::Assembly* assembly = vm::entry_assembly(thread.runtime)) *result = assembly_object(thread, assembly);
}

int32_t primitive_kind(TypeHandle handle) { return static_cast<int32_t>(handle.type()->storage()); }

Type* matching_parent(TypeHandle handle, TypeHandle parent) {
    Type* type = handle.type();
    while (type != nullptr && type->definition() != parent.type()->definition()) type = type->parent();
    return type;
}

Type* first_argument(Thread& /*thread*/, TypeHandle handle) { return handle.type()->arguments()[0]->complete(); }

intptr_t no_loader_allocator(TypeHandle /*handle*/) { return 0; }

Bool can_compare_bits(Thread& thread, TypeHandle handle) {
    if (handle.type()->field_layout().inline_array_length != 0) {
        raise_resource(thread, "System.NotSupportedException", "NotSupported_InlineArrayEqualsGetHashCode");
    }
    constexpr uint32_t is_checked = 2, can_compare = 4;
    bool answer = types::can_compare_bits(handle.type());
    std::atomic_ref(handle.type()->method_table().auxiliary->flags).fetch_or(is_checked | (answer ? can_compare : 0));
    return answer ? 1 : 0;
}

enum class HashStrategy : int32_t { none, reference, f64, f32, bytes, struct_override };

struct HashedField {
    uint32_t* offset;
    uint32_t* size;
    Type** type;
};

/// A struct that cannot be hashed as bytes is hashed by its first field that is not null.
HashStrategy choose_hashed_field(Type* type, const std::byte* data, const HashedField& chosen) {
    for (Field* field : type->instance_fields()) {
        Type* held = types::held_type(field);
        const std::byte* value = data + field->offset();
        if (held->is_reference() && load_unaligned<Object*>(value) == nullptr) continue;
        *chosen.offset += field->offset();
        *chosen.size = held->size();
        if (held->is_reference()) return HashStrategy::reference;
        if (held->is(Known::f64)) return HashStrategy::f64;
        if (held->is(Known::f32)) return HashStrategy::f32;
        if (!held->is_struct() || types::can_compare_bits(held)) return HashStrategy::bytes;
        Method* hash = type->loader().known(Known::object)->get_method("GetHashCode", 0);
        if (types::resolve_constrained(held, hash)->owner() != held) return choose_hashed_field(held, value, chosen);
        *chosen.type = held->complete();
        return HashStrategy::struct_override;
    }
    return HashStrategy::none;
}

HashStrategy hash_strategy(Thread& /*thread*/, TypeHandle handle, OnStack<> box, uint32_t* offset, uint32_t* size,
                           Type** type) {
    *offset = *size = 0;
    *type = nullptr;
    return choose_hashed_field(handle.type(), (*box)->data(), {offset, size, type});
}

}  // namespace

void add_object_natives(Natives& natives) {
    natives.add({
        pure(helpers, "TryGetHashCode", try_identity_hash),
        qcall<identity_hash>("ObjectNative_GetHashCodeSlow"),
        leaf(helpers, "ContentEquals", have_equal_contents),
        native<has_sufficient_stack>(helpers, "TryEnsureSufficientExecutionStack"),
        qcall<allocate_clone>("ObjectNative_AllocateUninitializedClone"),
        qcall<run_class_constructor>("ReflectionInvocation_RunClassConstructor"),
        qcall<run_module_constructor>("ReflectionInvocation_RunModuleConstructor"),
        qcall<prepare_dynamic_method>("ReflectionInvocation_CompileMethod"),
        leaf("QCall", "ReflectionInvocation_PrepareDelegate", prepare_delegate),
        qcall<prepare_method>("ReflectionInvocation_PrepareMethod"),
        qcall<size_of>("ReflectionInvocation_SizeOf"),
        qcall<entry_assembly>("AssemblyNative_GetEntryAssembly"),
        leaf(method_table, "GetNumInstanceFieldBytes", field_bytes),
        leaf(method_table, "GetPrimitiveCorElementType", primitive_kind),
        leaf(method_table, "GetMethodTableMatchingParentClass", matching_parent),
        native<first_argument>(method_table, "InstantiationArg0"),
        leaf(method_table, "GetLoaderAllocatorHandle", no_loader_allocator),
        qcall<can_compare_bits>("MethodTable_CanCompareBitsOrUseFastGetHashCode"),
        qcall<hash_strategy>("ValueType_GetHashCodeStrategy"),
    });
}

}  // namespace kiln::corelib
