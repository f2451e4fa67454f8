#include "vm/interop/custom_marshalers.hpp"

#include "support/error.hpp"
#include "support/unicode.hpp"
#include "types/casting.hpp"
#include "types/dispatch.hpp"
#include "types/names.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/objects/objects.hpp"
#include "vm/threads/thread.hpp"
#include "vm/unloading/keepers.hpp"

namespace kiln::vm::marshal {
namespace {

Type* marshaler_interface(Thread& thread) {
    return corelib_type(thread.runtime, "System.Runtime.InteropServices.ICustomMarshaler");
}

Type* find_class(Thread& thread, const CustomMarshaler& custom) {
    Object* declarer = runtime_type(thread, custom.declarer);
    Method* get_assembly = corelib_method(thread.runtime, "System.Type", "get_Assembly");
    auto* assembly = call<Object*>(thread, types::resolve_virtual(declarer->type, get_assembly), declarer);
    return type_from(call<Object*>(thread, corelib_method(thread.runtime, CoreMethod::name_resolver_get_type),
                                   new_string(thread, custom.class_name)->chars(), assembly, true, false, nullptr));
}

Object* get_instance(Thread& thread, Type* type, String* cookie) {
    const auto refuse = [&](std::string_view fault) {
        raise(thread, "System.ApplicationException",
              fmt::format("Custom marshaler '{}' {}.", types::full_name(type), fault));
    };
    Type* const parameters[] = {cookie->type};
    Method* get = nullptr;
    for (Type* each = type; each != nullptr && get == nullptr; each = each->parent())
        get = each->find_method("GetInstance", parameters);
    if (get == nullptr || !get->is_static() || get->signature().result != marshaler_interface(thread))
        refuse(
            "does not implement a static GetInstance method that takes a single string parameter and returns an "
            "ICustomMarshaler");
    auto* instance = call<Object*>(thread, get, cookie);
    if (instance == nullptr) refuse("returned null from GetInstance");
    return instance;
}

/// All declarations with the same class and cookie share an instance, which the class's lookup table remembers.
Object* instance_of(Thread& thread, const Conversion& conversion) {
    CustomMarshaler& custom = *conversion.custom;
    std::atomic_ref known(custom.instance);
    if (Object* instance = known.load(std::memory_order_acquire)) return instance;
    Type* type = find_class(thread, custom);
    String* cookie = string_literal(thread, unicode::to_utf16(custom.cookie));
    if (type->lookup(cookie) == nullptr) {
        Object* instance = get_instance(thread, type, cookie);
        keep_with(thread, owner_of(type), instance);
        type->remember(cookie, reinterpret_cast<uintptr_t>(instance));
    }
    auto* instance = reinterpret_cast<Object*>(type->lookup(cookie)->value);
    keep_with(thread, owner_of(custom.declarer), instance);
    known.store(instance, std::memory_order_release);
    return instance;
}

template <class Result, class Value>
Result ask(Thread& thread, const Conversion& conversion, std::string_view name, Value value) {
    Object* instance = instance_of(thread, conversion);
    Method* method = types::resolve_virtual(instance->type, marshaler_interface(thread)->get_method(name, 1));
    return call<Result>(thread, method, instance, value);
}

}  // namespace

void prepare_custom(Thread& thread, const Conversion& conversion) { instance_of(thread, conversion); }

void* custom_to_native(Thread& thread, const Conversion& conversion, Object* object) {
    return object != nullptr ? ask<void*>(thread, conversion, "MarshalManagedToNative", object) : nullptr;
}

Object* custom_to_managed(Thread& thread, const Conversion& conversion, void* native) {
    if (native == nullptr) return nullptr;
    auto* object = ask<Object*>(thread, conversion, "MarshalNativeToManaged", native);
    if (object != nullptr && !types::can_cast(object->type, conversion.type))
        raise_invalid_cast(thread, object->type, conversion.type);
    return object;
}

void clean_up_native(Thread& thread, const Conversion& conversion, void* native) try {
    if (native != nullptr) ask<void>(thread, conversion, "CleanUpNativeData", native);
} catch (const PendingException&) {
    if (pending_abort(thread) != Abort::none) throw;
    take_pending(thread);
}

void clean_up_managed(Thread& thread, const Conversion& conversion, Object* object) {
    if (object != nullptr) ask<void>(thread, conversion, "CleanUpManagedData", object);
}

}  // namespace kiln::vm::marshal
