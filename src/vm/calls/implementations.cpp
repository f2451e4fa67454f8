// Finds a method's implementation: its own CIL, a native, or a generated stub.

#include "importer/lowering.hpp"
#include "support/error.hpp"
#include "types/access.hpp"
#include "types/names.hpp"
#include "vm/calls/host_members.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/calls/late_bound.hpp"
#include "vm/calls/native.hpp"
#include "vm/calls/stub_builder.hpp"
#include "vm/interop/interop.hpp"
#include "vm/tiering/method_state.hpp"
#include "vm/tiering/services.hpp"

namespace kiln::vm {

using importer::Implementation;

namespace {

constexpr Implementation postponed{Implementation::Kind::cil, nullptr};

Implementation from_generator(Thread& thread, Method* method, StubGenerator generate) {
    StubBuilder builder(thread, method);
    generate(builder);
    return {Implementation::Kind::stub, builder.build()};
}

Implementation from_native(Thread& thread, Method* method, const Native& native) {
    switch (native.kind) {
    case Native::Kind::leaf: return {Implementation::Kind::leaf, native.function};
    case Native::Kind::pure: return {Implementation::Kind::pure, native.function};
    case Native::Kind::generated:
        return from_generator(thread, method, reinterpret_cast<StubGenerator>(const_cast<void*>(native.function)));
    default: return {Implementation::Kind::runtime, native.function};
    }
}

void generate_synchronized(StubBuilder& il) {
    using enum cil::Op;
    Method* method = il.method;
    Runtime& runtime = il.thread.runtime;
    const types::Signature& signature = method->signature();
    auto call_monitor = [&](std::string_view name) {
        if (method->is_static()) {
            il.emit(ldtoken, method->owner())
                .emit(call, corelib_method(runtime, "System.Type", "GetTypeFromHandle", 1));
        } else {
            il.emit(ldarg_0);
        }
        il.emit(call, corelib_method(runtime, "System.Threading.Monitor", name, 1));
    };
    bool has_result = !signature.result->is_void();
    uint32_t result = has_result ? il.add_local(signature.result) : 0;
    cil::Label done = il.new_label();
    call_monitor("Enter");
    cil::Label guarded = il.here();
    il.load_arguments().emit(call, with_own_cil(method));
    if (has_result) il.emit(stloc, result);
    il.emit(leave, done);
    cil::Label handler = il.here();
    call_monitor("Exit");
    il.emit(endfinally).bind(done);
    if (has_result) il.emit(ldloc, result);
    il.emit(ret);
    il.add_clause({metadata::ClauseKind::finally, guarded, handler, handler, done});
}

/// Writing these loads assemblies or runs managed code, so it waits for their first call.
bool is_written_when_called(Method* stub) { return is_dynamic(stub) || stub->stub_kind() == stub_kind::late_bound; }

Implementation of_stub(Thread& thread, Method* method, bool needed) {
    if (!needed && is_written_when_called(method)) return postponed;
    switch (method->stub_kind()) {
    case stub_kind::native: return from_native(thread, method, *method->target<const Native>());
    case stub_kind::own_cil: return {Implementation::Kind::cil, method->target()};
    case stub_kind::late_bound: return from_generator(thread, method, generate_late_bound);
    default: return {Implementation::Kind::stub, generate_stub(thread, method)};
    }
}

[[noreturn]] void refuse_internal_call(Method* method) {
    throw types::AccessError(
        "System.Security.SecurityException",
        fmt::format("The method {} is an internal call, which only CoreLib may have.", types::full_name(method)));
}

/// A P/Invoke method that names no library counts as an internal call.
bool is_import(Method* method) {
    return method->is_pinvoke() && method->assembly()->image().impl_map_of(method->token());
}

Implementation of_bodiless(Thread& thread, Method* method) {
    if (method->is_pinvoke() && !is_import(method)) refuse_internal_call(method);
    if (method->is_pinvoke() && method->pinvoke_import().library != "QCall") {
        return from_generator(thread, method, generate_pinvoke);
    }
    if (method->owner()->is_delegate() && method->is_constructor()) {
        return {Implementation::Kind::runtime, helper_address(importer::Helper::bind_delegate)};
    }
    if (method->is_pinvoke()) {
        fail<importer::Unsupported>("kiln does not support the runtime call {}.", method->pinvoke_import().entry_point);
    }
    if (method->has_attribute("System.Runtime.CompilerServices", "UnsafeAccessorAttribute")) {
        return from_native(thread, method, *thread.runtime.library().find("", "UnsafeAccessor").front());
    }
    if (method->is_abstract()) fail<metadata::BadImage>("The abstract method {} was called.", types::full_name(method));
    if (method->assembly()->is_corelib() || method->is_runtime_implemented()) {
        fail<importer::Unsupported>("kiln does not support {}.", types::full_name(method));
    }
    if (method->is_internal_call()) refuse_internal_call(method);
    fail<metadata::BadImage>("The method {} has no body.", types::full_name(method));
}

Implementation choose(Thread& thread, Method* method, bool needed) try {
    if (method->kind() == types::MethodKind::stub) return of_stub(thread, method, needed);
    if (const Native* native = find_native(thread.runtime, method)) return from_native(thread, method, *native);
    if (!method->has_body()) return needed ? of_bodiless(thread, method) : postponed;
    if (method->is_synchronized()) return from_generator(thread, method, generate_synchronized);
    return {Implementation::Kind::cil, method};
} catch (const Error&) {
    if (needed) throw;
    return postponed;  // the method may be only a profile's guess, so the fault is for its own call to report
}

}  // namespace

bool fits(const Native& native, Method* method) {
    size_t bracket = native.name.find('(');
    if (bracket != std::string_view::npos && types::bare_parameters(method) != native.name.substr(bracket))
        return false;
    if (native.parameter_count == Native::any_count) return true;
    const types::Signature& signature = method->signature();
    size_t words = signature.has_this ? 1 : 0;
    if (signature.parameters.size() + words != static_cast<size_t>(native.parameter_count)) return false;
    for (Type* parameter : signature.parameters) words += importer::word_count(parameter);
    return native.kind != Native::Kind::runtime || words == static_cast<size_t>(native.word_count);
}

const Native* find_native(Runtime& runtime, Method* method) {
    std::span<const Native* const> candidates;
    if (is_import(method)) {
        types::PInvokeImport import = method->pinvoke_import();
        // A script's own declaration of a Windows function need not have the framework's types.
        if (import.library.ends_with(".dll") && !is_in_framework(method)) return nullptr;
        candidates = runtime.library().find(import.library, import.entry_point);
    } else if (method->assembly()->is_corelib()) {
        candidates = runtime.library().find(types::definition_name(method->owner()), method->name());
    } else if (method->is_internal_call()) {
        candidates = runtime.library().find(host_members, method->name());
    }
    for (const Native* native : candidates) {
        if (native->kind == Native::Kind::import) {
            native = reinterpret_cast<const Native* (*)(Runtime&)>(const_cast<void*>(native->function))(runtime);
        }
        if (native != nullptr && fits(*native, method)) return native;
    }
    return nullptr;
}

const Implementation* find_implementation(Thread& thread, Method* method, bool needed) {
    std::atomic<const Implementation*>& cached = state_of(method).implementation;
    const Implementation* known = cached.load(std::memory_order_acquire);
    if (known == nullptr || (known == &postponed && needed)) {
        Implementation chosen = choose(thread, method, needed);
        const Implementation* made = chosen.source == nullptr ? &postponed : owner_of(method).keep(chosen);
        // Every tier must see the same CIL, so the first implementation to be published wins.
        while ((known == nullptr || known == &postponed) && !cached.compare_exchange_weak(known, made)) {
        }
        if (known == nullptr || known == &postponed) known = made;
    }
    return known == &postponed ? nullptr : known;
}

}  // namespace kiln::vm
