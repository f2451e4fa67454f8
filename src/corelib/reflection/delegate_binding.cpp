// `Delegate.CreateDelegate` and `Delegate.Method`.

#include "corelib/reflection/reflection.hpp"
#include "types/casting.hpp"
#include "vm/objects/delegates.hpp"
#include "vm/objects/modules.hpp"

namespace kiln::corelib {
namespace {

using types::Delegate;

/// `DelegateBindingFlags`.
enum Binding : uint32_t {
    static_only = 1,
    instance_only = 2,
    open_only = 4,
    closed_only = 8,
    never_over_null = 16,
    caseless = 32,
    relaxed = 64,
};

/// Whether a `from` may be passed as a `to` without conversion.
bool is_passable(Type* from, Type* to, uint32_t flags) {
    if (from == to) return true;
    if (from->is_reference()) return (flags & relaxed) != 0 && types::can_cast(from, to);
    return (from->is_enum() || to->is_enum()) && types::can_unbox(from, to);
}

bool can_close_over(Method* method, Object* target, uint32_t flags) {
    Type* first = method->is_static() ? method->signature().parameters[0] : method->owner();
    if ((flags & open_only) != 0 || (method->is_static() && !first->is_reference())) return false;
    return target != nullptr ? types::can_cast(target->type, first) : (flags & never_over_null) == 0;
}

bool is_compatible(const types::Signature& invoke, Method* method, Object* target, uint32_t flags) {
    if ((flags & (method->is_static() ? instance_only : static_only)) != 0) return false;
    std::vector<Type*> wanted(method->signature().parameters.begin(), method->signature().parameters.end());
    if (!method->is_static()) wanted.insert(wanted.begin(), method->this_type());
    if (wanted.size() == invoke.parameters.size() + 1) {
        if (!can_close_over(method, target, flags)) return false;
        wanted.erase(wanted.begin());
    } else if (wanted.size() != invoke.parameters.size() || (flags & closed_only) != 0 || target != nullptr) {
        return false;
    }
    for (size_t i = 0; i < wanted.size(); ++i) {
        if (!is_passable(invoke.parameters[i], wanted[i], flags)) return false;
    }
    return is_passable(method->signature().result, invoke.result, flags);
}

bool try_bind(Thread& thread, Delegate* delegate, Object* target, Method* method, uint32_t flags) {
    const types::Signature& invoke = delegate->type->get_method("Invoke")->signature();
    if (method->is_open() || !is_compatible(invoke, method, target, flags)) return false;
    vm::initialize_modules(thread, method);
    bool is_virtual = !method->is_static() && types::dispatch_of(method).kind != types::Dispatch::direct;
    bool is_open = invoke.parameters.size() > method->signature().parameters.size();
    if (is_virtual && target != nullptr) method = types::resolve_constrained(target->type, method);
    if (method != nullptr) vm::bind_delegate(thread, delegate, target, method, is_virtual && is_open);
    return method != nullptr;
}

Bool bind_to_method(Thread& thread, OnStack<Delegate> delegate, OnStack<> target, Method* method, QCallTypeHandle,
                    uint32_t flags) {
    if (method->is_open()) raise_resource(thread, "System.ArgumentException", "Arg_DlgtTargMeth");
    return try_bind(thread, *delegate, *target, method, flags);
}

Bool bind_to_name(Thread& thread, OnStack<Delegate> delegate, OnStack<> target, QCallTypeHandle owner, const char* name,
                  uint32_t flags) {
    for (Type* type = owner.type(); type != nullptr; type = type->parent()) {
        for (Token token : type->method_tokens()) {
            std::string_view candidate = type->assembly()->image().method_def(token).name();
            bool named = (flags & caseless) != 0 ? equal_ignoring_case(thread, candidate, name) : candidate == name;
            if (named && try_bind(thread, *delegate, *target, type->method(token), flags)) return true;
        }
    }
    return false;
}

void find_method(Thread& thread, OnStack<Delegate> delegate, OnStack<> result) {
    *result = method_info(thread, vm::delegate_method(*delegate));
}

}  // namespace

void add_delegate_binding_natives(Natives& natives) {
    natives.add({
        qcall<bind_to_method>("Delegate_BindToMethodInfo"),
        qcall<bind_to_name>("Delegate_BindToMethodName"),
        qcall<find_method>("Delegate_FindMethodHandle"),
    });
}

}  // namespace kiln::corelib
