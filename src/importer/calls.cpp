#include "importer/calls.hpp"

#include <algorithm>

#include "importer/inlining/inliner.hpp"
#include "importer/intrinsics/intrinsics.hpp"
#include "importer/merge.hpp"
#include "importer/object_model.hpp"
#include "support/error.hpp"
#include "types/dispatch.hpp"
#include "types/held_types.hpp"
#include "types/missing_assembly.hpp"
#include "types/names.hpp"

namespace kiln::importer {

using types::Delegate;
using types::MethodKind;

namespace {

/// The least share of a site's profiled calls that a target needs to get a guard.
constexpr float least_guess_share = 0.1F;
constexpr float unforeseen_share = 0.05F;

/// Copies the arguments for one path of a guarded call, since each path consumes them.
std::span<Item> fresh_copy(Emitter& e, std::span<Item> arguments) { return e.arena().copy<Item>(arguments); }

/// Guarded devirtualisation. For each common profiled value of `selector` that `usable` accepts, emits a test and a
/// `specialized` path. `general` emits the fallback.
template <class Usable, class Specialized, class General>
Item guard(Emitter& e, Value selector, ir::Symbol symbol, std::span<Item> arguments, Usable usable,
           Specialized specialized, General general) {
    if (e.is_profiling()) e.emit({.op = Op::observe, .aux = static_cast<uint8_t>(symbol), .operands = {selector}});
    const ir::SiteProfile* seen = e.site_profile();
    if (seen == nullptr || seen->observed == 0 || is_cold(e)) return general();
    for (Item& argument : arguments) e.realize(argument);
    Merge result(e);
    auto remaining = static_cast<float>(seen->observed) + 1;
    for (const ir::SiteProfile::Sample& guess : seen->commonest) {
        auto count = static_cast<float>(guess.count);
        void* value = const_cast<void*>(guess.value);
        if (count < least_guess_share * static_cast<float>(seen->observed) || !usable(value)) continue;
        e.environment.assumptions.emplace_back(Assumption::Kind::guard, value);
        Value matches = e.compare(Condition::eq, selector, e.address(value, symbol));
        e.divert(matches, std::min(count / remaining, 1 - never), [&] { result.add(specialized(value)); });
        remaining = std::max(remaining - count, 1.0F);
    }
    e.is_unforeseen = remaining - 1 < unforeseen_share * static_cast<float>(seen->observed);
    const Item other = e.live() ? general() : Item{};
    e.is_unforeseen = false;
    return result.finish(other);
}

bool is_delegate_invoke(Method* method) {
    return method->is_runtime_implemented() && method->owner()->is_delegate() && !method->is_static() &&
           method->name() == "Invoke";
}

Item invoke_delegate(Emitter& e, const Call& call) {
    Value delegate = e.dereference(call.arguments[0]).base;
    // The target is an object, or the delegate itself: see `DelegateBinding`.
    call.arguments[0] = {Kind::object, e.load(Access::ref, delegate, Delegate::target_offset, Space::field)};
    Value callable = e.load(Access::i64, delegate, Delegate::method_offset, Space::field);
    return call_indirect(e, callable, call.method->signature(), call.arguments, call.is_tail);
}

Item call_array_method(Emitter& e, const Call& call) {
    Type* type = call.method->owner();
    Type* element = type->element();
    Item& array = call.arguments[0];
    Place place = type->is_vector() ? element_place(e, element, array, call.arguments[1])
                                    : element_place(e, type, array, call.arguments.subspan(1, type->rank()));
    if (call.method->kind() == MethodKind::array_get) return e.read(element, place);
    if (call.method->kind() == MethodKind::array_address) {
        if (!call.is_readonly) check_array_type(e, array, type);
        return address_item(e.address_of(place), place.space);
    }
    if (element->is_reference()) check_array_store(e, array, call.arguments.back());
    e.write(element, place, call.arguments.back());
    return {};
}

Item call_unboxed(Emitter& e, Call call) {
    Item& self = call.arguments[0];
    call.method = call.method->target();
    if (self.deferred == Deferred::box && self.non_null) {
        // The box does not escape, so a copy on the stack can replace it.
        Value copy = e.temporary(self.type);
        e.write(self.type, {copy}, boxed_value(e, self));
        self = address_item(copy);
        call.is_tail = false;
    } else {
        self = address_item(e.offset(e.dereference(self).base, types::Object::data_offset));
    }
    return call_direct(e, call);
}

/// The target of a virtual call, if the object's statically known class decides it.
Method* devirtualize(Method* declaration, const Item& object) {
    if (object.type == nullptr || object.type->is_interface() || object.type->is_nullable()) return nullptr;
    bool is_exact = has_exact_type(object);
    if (!is_exact && (declaration->owner()->is_interface() || !object.type->derives_from(declaration->owner()))) {
        return nullptr;
    }
    Method* target = types::resolve_virtual(object.type, declaration);
    return target != nullptr && (is_exact || target->is_final()) ? target : nullptr;
}

Value look_up(Emitter& e, Value type, Method* key) {
    e.environment.add_dispatch_key(key);
    return e.emit(Op::lookup, ir::Type::i64, type, e.method_constant(key));
}

Value find_callable(Emitter& e, Value type, const types::Dispatch& dispatch) {
    if (dispatch.kind == types::Dispatch::lookup) return look_up(e, type, dispatch.key);
    // The load counts as invariant: a slot changes only once, and its earlier value, a resolver, stays valid.
    return e.load(Access::i64, type, Type::vtable_offset + int64_t{8} * dispatch.slot, Space::invariant);
}

/// The owner that a delegate must keep alive; null if its target does that, or there is no need.
types::Owner* owner_for_delegate(Method* method, const DelegateBinding& binding) {
    types::Owner& owner = owner_of(method);
    const bool has_instance = !method->is_static() && binding.auxiliary == nullptr;
    return !owner.is_collectible() || (has_instance && !method->is_generic()) ? nullptr : &owner;
}

Item construct_delegate(Emitter& e, Type* type, Item target, Item function) {
    Value target_value = e.coerce(target, Kind::object);
    Value callable = e.coerce(function, Kind::native);
    Item delegate = allocate(e, type);
    auto* method = e.pointer_in<Method>(callable, ir::Symbol::method);
    if (method == nullptr) {
        e.call_helper(Helper::bind_delegate, {delegate.value, target_value, callable});
        return delegate;
    }
    DelegateBinding binding = e.environment.bind_delegate(type, method);
    if (binding.auxiliary != nullptr) {
        target_value = delegate.value;
        e.store(Access::i64, delegate.value, Delegate::auxiliary_method_offset, e.method_constant(binding.auxiliary),
                Space::field);
    } else if (!method->is_static() && !target.non_null) {
        e.divert(e.is_zero(target_value), never, [&] { e.throw_through(Helper::throw_null_target); });
    }
    if (types::Owner* owner = owner_for_delegate(method, binding)) {
        Value keeper = e.object_constant(e.environment.keeper(*owner)).value;
        e.store(Access::ref, delegate.value, Delegate::method_base_offset, keeper, Space::field);
    }
    e.store(Access::ref, delegate.value, Delegate::target_offset, target_value, Space::field);
    e.store(Access::i64, delegate.value, Delegate::method_offset, e.method_constant(binding.method), Space::field);
    return delegate;
}

Item construct_array(Emitter& e, const Call& call) {
    Type* type = call.method->owner();
    std::span<Item> numbers = call.arguments.subspan(1);
    if (type->is_vector() && numbers.size() == 1) return allocate_vector(e, type->element(), numbers[0]);
    Value list = e.temporary_bytes(4 * static_cast<uint32_t>(numbers.size() + 1));
    for (size_t i = 0; i < numbers.size(); ++i) {
        e.store(Access::i32, list, static_cast<int64_t>(4 * i), e.coerce(numbers[i], Kind::i32));
    }
    Value array = e.call_helper(Helper::new_array, {e.method_constant(call.method), list}, ir::Type::i64);
    bool may_be_vector = !type->is_vector() && type->rank() == 1;  // a lower bound of 0 makes it a `T[]`
    return may_be_vector ? Item{.kind = Kind::object, .value = array, .non_null = true} : new_object_item(array, type);
}

/// Each `String` constructor is implemented by a static `Ctor` with the same parameters.
Item construct_string(Emitter& e, const Call& call) {
    Method* maker = call.method->owner()->find_method("Ctor", call.method->signature().parameters);
    if (maker == nullptr) fail<types::MissingMethodError>("Method not found: '{}'.", types::full_name(call.method));
    return call_direct(e, {maker, call.arguments.subspan(1)});
}

bool has_loaded_signature(Emitter& e, Method* method) {
    if (method->kind() != MethodKind::defined || method->assembly()->is_corelib()) return true;
    try {
        const Speculation speculation(e.environment);
        method->signature();
        return true;
    } catch (const types::MissingAssembly&) {
        return false;
    }
}

}  // namespace

bool expand(Emitter& e, Call& call) {
    switch (call.method->kind()) {
    case MethodKind::array_get:
    case MethodKind::array_set:
    case MethodKind::array_address: call.result = call_array_method(e, call); return true;
    case MethodKind::unboxing_entry: call.result = call_unboxed(e, call); return true;
    default: break;
    }
    // The intrinsics for `Type`'s virtual members model the overrides, so they do not apply to a non-virtual call.
    bool is_base_call = call.method->is_virtual() && call.method->owner()->is_corelib("System", "Type");
    if (!is_base_call && expand_intrinsic(e, call)) return true;
    if (is_delegate_invoke(call.method)) {
        call.result = invoke_delegate(e, call);
        return true;
    }
    const Implementation* implementation = e.environment.implementation(call.method, false);
    if (implementation == nullptr || implementation->kind < Implementation::Kind::runtime) return false;
    if (call.method->is_pinvoke()) ensure_initialized(e, call.method->owner());  // as the import's own stub would
    call.result = call_native_method(e, *implementation, call);
    return true;
}

Item call_direct(Emitter& e, Call call) {
    if (expand(e, call)) return call.result;
    InlineResult inlining = try_inline(e, call);
    if (inlining == InlineResult::inlined) return call.result;
    Item result = emit_call(e, e.method_constant(call.method), call.method->signature(), call.arguments, call.is_tail);
    if (inlining == InlineResult::never_returns && e.live()) {
        e.unreachable();
        e.suspend();
    }
    return result;
}

Item call_virtual(Emitter& e, Call call) {
    if (call.method->is_static()) e.invalid("callvirt of a static method");
    Item& self = call.arguments[0];
    if (!self.non_null) e.dereference(self);
    types::Dispatch dispatch = types::dispatch_of(call.method);
    if (dispatch.kind == types::Dispatch::direct) {
        call.method = types::direct_target(call.method);
        bool is_boxed = self.kind == Kind::object && call.method->owner()->is_value_type();
        if (is_boxed) call.method = e.loader.unboxing_entry(call.method);
        return call_direct(e, call);
    }
    if (self.kind != Kind::object) e.invalid("callvirt needs an object");
    if (expand_intrinsic(e, call)) return call.result;
    if (Method* target = devirtualize(call.method, self)) return call_direct(e, {target, call.arguments, call.is_tail});

    Value type = type_of_object(e, self);
    auto target_for = [&](void* guess) -> Method* {
        try {
            return types::resolve_virtual(static_cast<Type*>(guess), call.method);
        } catch (const types::AmbiguousImplementationError&) {
            return nullptr;  // the call fails for this class only, on the general path
        }
    };
    auto specialized = [&](void* guess) {
        std::span<Item> arguments = fresh_copy(e, call.arguments);
        arguments[0] = new_object_item(self.value, static_cast<Type*>(guess));
        return call_direct(e, {target_for(guess), arguments, call.is_tail});
    };
    auto general = [&] {
        return emit_call(e, find_callable(e, type, dispatch), call.method->signature(), call.arguments, call.is_tail);
    };
    return guard(e, type, ir::Symbol::type, call.arguments, target_for, specialized, general);
}

Item call_constrained(Emitter& e, Type* type, Call call) {
    Item& self = call.arguments[0];
    if (type->is_value_type()) {
        Method* target = call.method->is_virtual() ? types::resolve_constrained(type, call.method) : nullptr;
        if (target != nullptr && target->owner() == type) return call_direct(e, {target, call.arguments, call.is_tail});
        if (type->is_enum() && call.arguments.size() == 1 && call.method->name() == "GetHashCode") {
            return call_direct(e, {type->element()->get_method("GetHashCode", 0), call.arguments});
        }
    }
    self = box(e, type, e.read(type, e.dereference(self)));
    return call_virtual(e, call);
}

Item call_indirect(Emitter& e, Value callable, const types::Signature& signature, std::span<Item> arguments,
                   bool is_tail) {
    // Code may call a function pointer through another signature, so call directly only if the kinds of value match.
    auto usable = [&](void* guess) {
        if (static_cast<types::Callable*>(guess)->callable_kind != types::CallableKind::method) return false;
        const types::Signature& own = static_cast<Method*>(guess)->signature();
        if (own.parameters.size() + (own.has_this ? 1 : 0) != arguments.size()) return false;
        auto matches = [](Type* a, Type* b) { return a == b || (a->is_reference() && b->is_reference()); };
        size_t shared = std::min(own.parameters.size(), signature.parameters.size());
        types::TypeList last = own.parameters.last(shared);
        return matches(own.result, signature.result) &&
               std::equal(last.begin(), last.end(), signature.parameters.last(shared).begin(), matches);
    };
    auto specialized = [&](void* guess) {
        return call_direct(e, {static_cast<Method*>(guess), fresh_copy(e, arguments), is_tail});
    };
    auto* known = e.pointer_in<void>(callable, ir::Symbol::method);
    if (known != nullptr && usable(known)) return specialized(known);
    auto general = [&] { return emit_call(e, callable, signature, arguments, is_tail); };
    return guard(e, callable, ir::Symbol::method, arguments, usable, specialized, general);
}

Item construct(Emitter& e, Call call, const types::Signature* provisional) {
    const auto call_constructor = [&] {
        provisional != nullptr ? call_provisionally(e, call, *provisional, false) : call_direct(e, call);
    };
    Type* type = call.method->owner();
    // As on .NET, `newobj` accepts any void instance method, except for arrays and strings.
    bool is_special = type->is_array() || type->is(Known::string);
    Type* result = provisional != nullptr ? provisional->result : call.result_type();
    if (call.method->is_static() || !result->is_void() || (is_special && !call.method->is_constructor())) {
        e.invalid("newobj needs a constructor");
    }
    if (type->is_array()) return construct_array(e, call);
    if (type->is(Known::string)) return construct_string(e, call);
    if (type->is_delegate() && call.method->is_constructor() && call.method->is_runtime_implemented() &&
        call.arguments.size() == 3) {
        return construct_delegate(e, type, call.arguments[1], call.arguments[2]);
    }
    if (type->is_abstract()) fail("Instances of the abstract class '{}' cannot be created.", full_name(type));
    if (!type->is_value_type()) {
        Item object = call.arguments[0] = allocate(e, type);
        call_constructor();
        return object;
    }
    Value slot = e.temporary(type);
    e.clear(type, {slot});
    call.arguments[0] = address_item(slot);
    call_constructor();
    return type->is_struct() ? Item{Kind::structure, slot, type} : e.read(type, {slot});
}

const types::Signature* provisional_signature(Emitter& e, Method* method, bool holds_result) {
    if (has_loaded_signature(e, method)) return nullptr;
    const types::Signature& held = types::held_signature(method, holds_result);  // which may load all that was missing
    return has_loaded_signature(e, method) ? nullptr : &held;
}

Item call_provisionally(Emitter& e, const Call& call, const types::Signature& signature, bool is_virtual) {
    Value callable = e.method_constant(types::direct_target(call.method));
    if (is_virtual) {
        if (!signature.has_this || call.arguments[0].kind != Kind::object) e.invalid("callvirt needs an object");
        e.dereference(call.arguments[0]);
        const types::Dispatch dispatch = types::dispatch_of(call.method);
        if (dispatch.kind != types::Dispatch::direct) {
            callable = find_callable(e, type_of_object(e, call.arguments[0]), dispatch);
        }
    }
    return emit_call(e, callable, signature, call.arguments, call.is_tail);
}

Item function_pointer(Emitter& e, Method* method) {
    ensure_modules_initialized(e, method);
    bool is_for_c =
        method->is_static() && method->has_attribute("System.Runtime.InteropServices", "UnmanagedCallersOnlyAttribute");
    Item pointer = native_item(is_for_c ? e.address(e.environment.native_entry(method), ir::Symbol::function)
                                        : e.method_constant(method));
    pointer.non_null = true;
    return pointer;
}

Item virtual_function_pointer(Emitter& e, Method* method, Item object) {
    if (object.kind != Kind::object) e.invalid("ldvirtftn needs an object");
    e.dereference(object);
    if (types::dispatch_of(method).kind == types::Dispatch::direct) return function_pointer(e, direct_target(method));
    if (Method* target = devirtualize(method, object)) return function_pointer(e, target);
    return native_item(look_up(e, type_of_object(e, object), method));
}

}  // namespace kiln::importer
