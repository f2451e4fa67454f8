// System.RuntimeMethodHandle.

#include "corelib/reflection/reflection.hpp"
#include "types/access.hpp"
#include "vm/interop/interop.hpp"
#include "vm/memory_limit.hpp"
#include "vm/objects/modules.hpp"
#include "vm/unloading/keepers.hpp"

namespace kiln::corelib {
namespace {

uint32_t get_attributes(Method* method) { return method->flags(); }
uint32_t get_impl_attributes(Object* info) { return method_from(info)->impl_flags(); }
uint32_t get_token(Method* method) { return Token(Table::method_def, method->token().row()).value; }
const char* get_name(Method* method) { return method->name().data(); }
bool is_generic(Method* method) { return method->is_generic(); }
bool is_generic_definition(Method* method) { return method->is_generic_definition(); }
uint32_t get_generic_count(Method* method) { return method->generic_count(); }
bool is_constructor(Method* method) { return method->is_constructor() || method->is_class_constructor(); }
Object* get_keeper(Thread& thread, Method* method) { return vm::keeper_of(thread, owner_of(method)); }

Type* get_owner(Thread&, Method* method) { return method->owner()->complete(); }
uint32_t get_slot(Thread&, Method* method) { return reflection_slot(method); }
Bool is_collectible(Thread&, Method* method) { return owner_of(method).is_collectible(); }

/// Whether an attribute's constructor is accessible where it is applied. A compiler has checked that for a file.
Bool is_attribute_visible(Thread&, QCallTypeHandle attribute, Method* constructor, QCallTypeHandle target,
                          QCallAssembly module) {
    if (module->dynamic() == nullptr) return true;
    Type* user = target.handle != 0 && target.type()->is_defined() ? target.type() : module->global_type();
    return constructor != nullptr ? can_access(user, constructor) : can_access(user, attribute.type());
}

/// The same MethodDef in another instantiation of its owner, without generic arguments of its own.
Method* declared_in(Type* owner, Method* method) {
    bool is_sibling = method->token() && owner->definition() == method->owner()->definition();
    return is_sibling ? owner->method(method->token()) : method->definition();
}

Method* get_from_canonical(Thread&, Method* method, Object* owner) { return declared_in(type_from(owner), method); }

Method* get_exact_quickly(Method* method, Object* owner) {
    return method->owner() == type_from(owner) ? method : nullptr;
}

Method* get_exact(Thread& thread, Method* method, QCallTypeHandle owner, OnStack<Array> instantiation) {
    Method* definition = declared_in(owner.type(), method);
    std::vector<Type*> arguments;
    for (uint32_t i = 0; *instantiation != nullptr && i < (*instantiation)->length; ++i) {
        arguments.push_back(type_from((*instantiation)->elements<Object*>()[i]));
    }
    if (arguments.empty()) {
        return method == method->definition() ? definition
                                              : method->loader().instantiate(definition, method->arguments());
    }
    vm::require_room_for_types(thread);
    Method* exact = method->loader().instantiate(definition, arguments);
    check_constraints(thread, "System.Security.VerificationException", types::qualified_name(definition),
                      definition->arguments(), arguments, exact->context());
    return exact;
}

bool is_typical(Object* info) {
    Method* method = method_from(info);
    return method == method->definition() && method->owner() == method->owner()->definition();
}

Method* typical(Method* method) { return declared_in(method->owner()->definition(), method); }
void get_typical(Thread& thread, Method* method, OnStack<> result) { *result = method_info(thread, typical(method)); }

void strip_instantiation(Thread& thread, Method* method, OnStack<> result) {
    *result = method_info(thread, method->definition());
}

void get_instantiation(Thread& thread, Method* method, OnStack<> result, Bool as_runtime_types) {
    if (!method->is_generic()) return;
    *result = type_array(thread, method->arguments(), as_runtime_types ? Known::runtime_type : Known::type);
}

void construct_instantiation(Thread& thread, Method* method, uint32_t flags, OnStack<String> result) {
    *result = vm::new_string(thread, format_arguments(thread, method->arguments(), flags));
}

const void* get_function_pointer(Thread& thread, Method* method) {
    if (method->is_open()) {
        vm::raise(thread, "System.InvalidOperationException",
                  "Could not execute the method because either the method itself or the containing type is not fully "
                  "instantiated.");
    }
    vm::initialize_modules(thread, method);
    bool for_native_callers = method->has_attribute("System.Runtime.InteropServices", "UnmanagedCallersOnlyAttribute");
    return for_native_callers ? vm::native_entry(thread.runtime, method) : static_cast<types::Callable*>(method);
}

Method* get_current_method(Thread& thread, const int32_t* mark) {
    Method* method = marked_method(thread, mark, true);
    return method != nullptr ? typical(method) : nullptr;
}

Object* new_reflection_object(Thread& thread, CoreType type) {
    return vm::new_object(thread, vm::corelib_type(thread.runtime, type));
}

Object* describe_clause(Thread& thread, Object* body, const metadata::ExceptionClause& clause) {
    Object* object = new_reflection_object(thread, CoreType::clause);
    set_reference(thread, object, CoreField::clause_body, body);
    bool is_filter = clause.kind == metadata::ClauseKind::filter;
    const std::pair<CoreField, uint32_t> numbers[] = {
        {CoreField::clause_flags, static_cast<uint32_t>(clause.kind)},
        {CoreField::clause_try_offset, clause.try_offset},
        {CoreField::clause_try_length, clause.try_length},
        {CoreField::clause_handler_offset, clause.handler_offset},
        {CoreField::clause_handler_length, clause.handler_length},
        {is_filter ? CoreField::clause_filter_offset : CoreField::clause_catch_token, clause.class_or_filter},
    };
    for (auto [field, value] : numbers) vm::field_of<uint32_t>(object, field) = value;
    return object;
}

Object* describe_local(Thread& thread, types::Local local, int32_t index) {
    Object* object = new_reflection_object(thread, CoreType::local);
    set_reference(thread, object, CoreField::local_type, vm::runtime_type(thread, local.type));
    vm::field_of<int32_t>(object, CoreField::local_index) = index;
    vm::field_of<bool>(object, CoreField::local_is_pinned) = local.pinned;
    return object;
}

void get_body(Thread& thread, Method* method, QCallTypeHandle, OnStack<> result) {
    if (!method->has_body()) return;
    metadata::MethodBody body = method->body();
    Object* object = *result = new_reflection_object(thread, CoreType::body);
    set_reference(thread, object, CoreField::body_cil, byte_array(thread, body.code));
    vm::field_of<uint32_t>(object, CoreField::body_locals_token) = body.locals ? body.locals.value : 0;
    vm::field_of<int32_t>(object, CoreField::body_max_stack) = body.max_stack;
    vm::field_of<bool>(object, CoreField::body_init_locals) = body.init_locals;

    auto element_of = [&](CoreField field) { return vm::corelib_field(thread.runtime, field)->type()->element(); };
    auto clause = [&](const metadata::ExceptionClause& each) { return describe_clause(thread, object, each); };
    set_reference(thread, object, CoreField::body_clauses,
                  object_array(thread, element_of(CoreField::body_clauses), body.clauses, clause));
    int32_t index = 0;
    auto local = [&](types::Local each) { return describe_local(thread, each, index++); };
    set_reference(thread, object, CoreField::body_locals,
                  object_array(thread, element_of(CoreField::body_locals), method->locals(), local));
}

}  // namespace

void add_method_handle_natives(Natives& natives) {
    constexpr std::string_view owner = "System.RuntimeMethodHandle";
    natives.add({
        leaf(owner, "GetAttributes(RuntimeMethodHandleInternal)", get_attributes),
        leaf(owner, "GetImplAttributes", get_impl_attributes),
        leaf(owner, "GetMethodDef(RuntimeMethodHandleInternal)", get_token),
        leaf(owner, "GetUtf8NameInternal", get_name),
        leaf(owner, "HasMethodInstantiation(RuntimeMethodHandleInternal)", is_generic),
        leaf(owner, "IsGenericMethodDefinition(RuntimeMethodHandleInternal)", is_generic_definition),
        leaf(owner, "GetGenericParameterCount(RuntimeMethodHandleInternal)", get_generic_count),
        leaf(owner, "IsConstructor", is_constructor),
        native<get_keeper>(owner, "GetLoaderAllocatorInternal"),
        leaf(owner, "GetStubIfNeededInternal", get_exact_quickly),
        leaf(owner, "IsTypicalMethodDefinition", is_typical),
        native<get_owner>(owner, "GetMethodTable"),
        native<get_slot>(owner, "GetSlot(RuntimeMethodHandleInternal)"),
        native<get_from_canonical>(owner, "GetMethodFromCanonical"),
        qcall<is_collectible>("RuntimeMethodHandle_GetIsCollectible"),
        qcall<is_attribute_visible>("RuntimeMethodHandle_IsCAVisibleFromDecoratedType"),
        qcall<get_exact>("RuntimeMethodHandle_GetStubIfNeededSlow"),
        qcall<get_typical>("RuntimeMethodHandle_GetTypicalMethodDefinition"),
        qcall<strip_instantiation>("RuntimeMethodHandle_StripMethodInstantiation"),
        qcall<get_instantiation>("RuntimeMethodHandle_GetMethodInstantiation"),
        qcall<construct_instantiation>("RuntimeMethodHandle_ConstructInstantiation"),
        qcall<get_function_pointer>("RuntimeMethodHandle_GetFunctionPointer"),
        qcall<get_body>("RuntimeMethodHandle_GetMethodBody"),
        qcall<get_current_method>("MethodBase_GetCurrentMethod"),
    });
}

}  // namespace kiln::corelib
