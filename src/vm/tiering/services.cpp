#include "vm/tiering/services.hpp"

#include "support/error.hpp"
#include "types/casting.hpp"
#include "types/dispatch.hpp"
#include "types/names.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/calls/native.hpp"
#include "vm/calls/tail_calls.hpp"
#include "vm/exceptions/thrown_objects.hpp"
#include "vm/exceptions/unwinding.hpp"
#include "vm/interop/interop.hpp"
#include "vm/memory_limit.hpp"
#include "vm/objects/delegates.hpp"
#include "vm/objects/dynamic_casts.hpp"
#include "vm/objects/objects.hpp"
#include "vm/objects/statics.hpp"
#include "vm/service.hpp"
#include "vm/tiering/marked_code.hpp"
#include "vm/tiering/phases.hpp"
#include "vm/tiering/quick_code.hpp"

namespace kiln::vm {

namespace {

/// Installs `function` as one of `ir::Services`. Its parameters and result must each fit in a word.
template <auto function, class Pointer>
void assign(Pointer& service) {
    service = reinterpret_cast<Pointer>(const_cast<void*>(native<function>({}, {}).function));
}

void poll_and_sample(Thread& thread, uintptr_t stack) {
    if (thread.cold_calls_left < 0) note_counted_entry(thread);
    poll_and_charge_stack(thread, stack);
    if (thread.cold_call != nullptr && thread.pending == nullptr) sample_cold_call(thread);
}

// Helpers that only throw make the exception pending directly, since a C++ throw takes microseconds.

void trap(Thread& thread, ir::Trap which) {
    constexpr std::string_view types[] = {"System.NullReferenceException", "System.IndexOutOfRangeException",
                                          "System.OverflowException",      "System.DivideByZeroException",
                                          "System.ArithmeticException",    "System.ArrayTypeMismatchException",
                                          "System.DataMisalignedException"};
    thread.pending = new_exception(thread, types[static_cast<size_t>(which)]);
}

void throw_object(Thread& thread, Object* exception) {
    if (exception == nullptr) return trap(thread, ir::Trap::null_reference);
    thread.pending = wrap_thrown(thread, exception);
}

void rethrow(Thread& thread, Object* exception) {
    thread.pending = exception;
    thread.trace_mode = TraceMode::rethrow;
}

void resume_unwinding(Thread& thread, void* caught, uint64_t caught_by) {
    thread.pending = caught;
    thread.unwinding_to = caught_by;
}

void throw_deferred(Thread& /*thread*/, const std::exception_ptr* error) { std::rethrow_exception(*error); }

void throw_invalid_cast(Thread& thread, Object* object, Type* type) {
    if (object == nullptr) raise(thread, "System.InvalidCastException");
    raise_invalid_cast(thread, object->type, type);
}

void throw_null_target(Thread& thread) {
    raise(thread, "System.ArgumentException", "Delegate to an instance method cannot have null 'this'.");
}

int32_t claims(Thread& thread, Object* object, Type* type) { return is_instance_of(thread, object, type) ? 1 : 0; }

void check_cast(Thread& thread, Object* object, Type* type) { is_instance_of(thread, object, type, true); }

void check_unbox(Thread& thread, Object* object, Type* type) {
    if (!types::can_unbox(object->type, type)) raise_invalid_cast(thread, object->type, type);
}

void check_array_store(Thread& thread, Array* array, Object* value) {
    Type* element = array->type->element();
    if (value == nullptr || value->type == element || element->is(Known::object)) return;
    if (!is_instance_of(thread, value, element)) trap(thread, ir::Trap::array_mismatch);
}

Array* new_jagged_array(Thread& thread, Type* type, std::span<const int32_t> lengths) {
    Array* array = new_vector(thread, type->element(), lengths[0]);
    for (uint32_t i = 0; lengths.size() > 1 && i < array->length; ++i) {
        store_reference(thread, array->elements<Array*>() + i,
                        new_jagged_array(thread, type->element(), lengths.subspan(1)));
    }
    return array;
}

Array* construct_array(Thread& thread, Method* constructor, const int32_t* numbers) {
    Type* type = constructor->owner();
    size_t count = constructor->signature().parameters.size();
    if (type->is_vector()) return new_jagged_array(thread, type, {numbers, count});
    if (count == type->rank()) return new_array(thread, type, {numbers, count});
    std::vector<int32_t> lengths, lower_bounds;
    for (size_t i = 0; i < count; ++i) (i % 2 == 0 ? lower_bounds : lengths).push_back(numbers[i]);
    return new_array(thread, type, lengths, lower_bounds);
}

void construct_delegate(Thread& thread, types::Delegate* delegate, Object* target, Method* method) {
    if (method == nullptr) raise(thread, "System.ArgumentNullException");
    bind_delegate(thread, delegate, target, method);
    if (delegate->target == nullptr && !method->is_static()) throw_null_target(thread);
}

Object* type_object(Thread& thread, uintptr_t handle) {
    return handle != 0 ? runtime_type(thread, Type::from_handle(handle)) : nullptr;
}

Object* allocate_array(Thread& thread, Type* type, int64_t length) {
    if (type->is(Known::string)) return new_string(thread, static_cast<size_t>(length));
    bool is_possible = static_cast<uint64_t>(length) <= Array::max_length;
    if (!is_possible) return new_vector(thread, type->element(), length);
    Object* array = thread.allocate(type, static_cast<uint32_t>(length));
    if (array == nullptr) raise_out_of_memory(thread);
    return array;
}

uintptr_t lookup(Thread& thread, Type* type, void* key) {
    const types::LookupCell* cell = type->lookup(key);
    if (cell != nullptr) return cell->value;
    DispatchKeys& keys = thread.runtime.dispatch_keys();
    uintptr_t value = keys.resolve(type, key);
    if (value == 0 && keys.contains(key)) {
        if (Method* target = dynamic_target(thread.runtime, type, static_cast<Method*>(key)))
            return reinterpret_cast<uintptr_t>(target);
        // The object is type-punned as another class. Make `ldvirtftn` return what `callvirt` would call.
        types::Dispatch dispatch = types::dispatch_of(static_cast<Method*>(key));
        if (dispatch.kind == types::Dispatch::vtable && dispatch.slot < type->slot_count()) {
            return reinterpret_cast<uintptr_t>(types::resolve_slot(type, dispatch.slot));
        }
        raise(thread, "System.EntryPointNotFoundException",
              fmt::format("{} does not implement {}.", types::full_name(type),
                          types::full_name(static_cast<Method*>(key))));
    }
    return value;
}

}  // namespace

void DispatchKeys::add(const Method* method) {
    std::lock_guard lock(mutex_);
    if (!methods_.insert(method).second) return;
    owner_of(method).on_free([this, method] {
        std::lock_guard guard(mutex_);
        methods_.erase(method);
    });
}

bool DispatchKeys::contains(const void* key) {
    std::lock_guard lock(mutex_);
    return methods_.contains(key);
}

uintptr_t DispatchKeys::resolve(Type* type, void* key) {
    if (contains(key)) return reinterpret_cast<uintptr_t>(types::resolve_virtual(type, static_cast<Method*>(key)));
    const auto answer = static_cast<uintptr_t>(types::cast_of(type, static_cast<Type*>(key)));
    if (type == key) type->remember(key, answer);  // `cast_of` does not cache this one
    return answer;
}

ir::Services make_services(gc::Heap& heap) {
    ir::Services services{.heap = &heap};
    assign<poll_and_sample>(services.poll);
    assign<trap>(services.trap);
    assign<new_object>(services.allocate);
    assign<allocate_array>(services.allocate_array);
    assign<lookup>(services.lookup);
    assign<initialize_class>(services.initialize);
    services.unwind = [](ir::ThreadState* thread) { return unwind_compiled(static_cast<Thread&>(*thread)); };
    return services;
}

Native helper_function(importer::Helper helper) {
    using importer::Helper;
#define KILN_HELPER(name, target) \
    case Helper::name: return native<target>({}, #name);
    switch (helper) {
        KILN_HELPER(throw_object, throw_object)
        KILN_HELPER(rethrow, rethrow)
        KILN_HELPER(unwrap_thrown, unwrap_thrown)
        KILN_HELPER(resume_unwinding, resume_unwinding)
        KILN_HELPER(throw_deferred, throw_deferred)
        KILN_HELPER(throw_invalid_cast, throw_invalid_cast)
        KILN_HELPER(throw_null_target, throw_null_target)
        KILN_HELPER(allocate_finalizable, new_object)
        KILN_HELPER(claims, claims)
        KILN_HELPER(check_cast, check_cast)
        KILN_HELPER(check_unbox, check_unbox)
        KILN_HELPER(check_array_store, check_array_store)
        KILN_HELPER(new_array, construct_array)
        KILN_HELPER(bind_delegate, construct_delegate)
        KILN_HELPER(thread_statics, thread_static_block)
        KILN_HELPER(runtime_type, type_object)
        KILN_HELPER(method_info, method_info)
        KILN_HELPER(field_info, field_info)
        KILN_HELPER(tail_call, tail_call_from)
        KILN_HELPER(call_with_structs, call_with_structs)
        KILN_HELPER(resume_interpreted, resume_interpreted)
    }
#undef KILN_HELPER
    KILN_UNREACHABLE();
}

const void* helper_address(importer::Helper helper) { return helper_function(helper).function; }

template class Service<DispatchKeys>;

}  // namespace kiln::vm
