#include "vm/objects/delegates.hpp"

#include "vm/calls/stub_builder.hpp"
#include "vm/exceptions/exceptions.hpp"
#include "vm/interop/interop.hpp"
#include "vm/objects/objects.hpp"
#include "vm/threads/thread.hpp"
#include "vm/unloading/keepers.hpp"

namespace kiln::vm {

namespace {

using enum cil::Op;

constexpr std::string_view virtual_stub_name = "OpenVirtual";
constexpr std::string_view open_thunk_name = "Open";

Method* invoke_of(Type* delegate) { return delegate->get_method("Invoke"); }

types::Signature without_this(types::Signature signature) {
    signature.has_this = false;
    return signature;
}

/// The thunk of an open delegate. The delegate is its own target, so this drops that argument and calls the real
/// method.
void generate_open_thunk(StubBuilder& il) {
    il.load_arguments(1).emit(ldarg_0);
    il.emit(ldfld, resolve(il.loader(), CoreField::delegate_auxiliary_method));
    il.emit(calli, without_this(il.method->signature())).emit(ret);
}

void generate_virtual_call(StubBuilder& il) {
    il.load_arguments().emit(callvirt, static_cast<Method*>(stub_target(il.method))).emit(ret);
}

void generate_multicast(StubBuilder& il) {
    bool has_result = !il.method->signature().result->is_void();
    uint32_t index = il.add_local(il.loader().known(Known::native_int));
    uint32_t result = has_result ? il.add_local(il.method->signature().result) : 0;
    cil::Label again = il.here();
    il.emit(ldarg_0);
    il.emit(ldfld, resolve(il.loader(), CoreField::multicast_delegate_invocation_list))
        .emit(ldloc, index)
        .emit(ldelem_ref);
    il.load_arguments(1).emit(call, invoke_of(il.method->owner()));
    if (has_result) il.emit(stloc, result);
    il.emit(ldloc, index).emit(ldc_i4_1).emit(add).emit(cil::Op::dup).emit(stloc, index).emit(ldarg_0);
    il.emit(ldfld, resolve(il.loader(), CoreField::multicast_delegate_invocation_count)).emit(blt, again);
    if (has_result) il.emit(ldloc, result);
    il.emit(ret);
}

}  // namespace

importer::DelegateBinding delegate_binding(Runtime& runtime, Type* delegate, Method* method, bool virtually) {
    const types::Signature& invoke = invoke_of(delegate)->signature();
    const types::Signature& own = method->signature();
    if (own.parameters.size() + (own.has_this ? 1 : 0) > invoke.parameters.size()) {
        bool takes_value = own.has_this && method->this_type()->is_byref();
        return {takes_value ? runtime.loader().unboxing_entry(method) : method, nullptr};
    }
    if (virtually && method->is_virtual() && !method->owner()->is_value_type()) {
        method = make_stub(runtime, delegate, virtual_stub_name, without_this(invoke), generate_virtual_call, method);
    }
    return {open_thunk(runtime, delegate), method};
}

Method* open_thunk(Runtime& runtime, Type* delegate) {
    return make_stub(runtime, delegate, open_thunk_name, invoke_of(delegate)->signature(), generate_open_thunk);
}

bool is_open_thunk(const Method* method) {
    return method->kind() == types::MethodKind::stub && method->owner()->is_delegate() &&
           method->name() == open_thunk_name;
}

void bind_delegate(Thread& thread, types::Delegate* delegate, Object* target, Method* method, bool virtually) {
    importer::DelegateBinding binding = delegate_binding(thread.runtime, delegate->type, method, virtually);
    store_reference(thread, &delegate->target, binding.auxiliary != nullptr ? delegate : target);
    if (target == nullptr || &owner_of(target->type) != &owner_of(method))
        store_reference(thread, &delegate->method_base, keeper_of(thread, owner_of(method)));
    delegate->method = binding.method;
    delegate->auxiliary_method = binding.auxiliary;
}

Method* delegate_method(types::Delegate* delegate) {
    if (is_foreign(*delegate)) return invoke_of(delegate->type);
    void* callable = delegate->auxiliary_method != nullptr ? delegate->auxiliary_method : delegate->method;
    auto* method = static_cast<Method*>(static_cast<types::Callable*>(callable));
    bool stands_in = method->kind() == types::MethodKind::unboxing_entry ||
                     (method->kind() == types::MethodKind::stub && method->name() == virtual_stub_name);
    return stands_in ? method->target() : method;
}

Method* multicast_invoke(Runtime& runtime, Type* delegate) {
    return make_stub(runtime, delegate, "Multicast", invoke_of(delegate)->signature(), generate_multicast);
}

}  // namespace kiln::vm
