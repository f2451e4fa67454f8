#include "api/built_in_imports.hpp"

#include "c_toolkit/functions.hpp"
#include "support/error.hpp"
#include "vm/calls/stub_builder.hpp"
#include "vm/objects/objects.hpp"
#include "vm/tiering/engine.hpp"

namespace kiln::api {
namespace {

struct Lister : vm::Part {
    explicit Lister(vm::Runtime&) {}

    std::atomic<MethodLister> list = nullptr;
};

/// Every parameter is a scalar, so nothing needs marshalling.
void generate_import(vm::StubBuilder& stub) {
    types::Signature signature = stub.method->signature();
    signature.convention = types::Convention::unmanaged;
    stub.load_arguments().load_pointer(c::find_toolkit_function(stub.method->pinvoke_import().entry_point));
    stub.emit(cil::Op::calli, *stub.loader().intern(signature)).emit(cil::Op::ret);
}

vm::Object* list_method(vm::Thread& thread, vm::Method* method, uint32_t details, bool* failed) {
    std::string text;
    try {
        const MethodLister list = thread.runtime.part<Lister>().list;
        if (list == nullptr) fail("this host offers no listings: it must call kiln::inspect::offer_listings");
        text = list(thread, method, details);
    } catch (const Error& error) {
        text = error.what();
        *failed = true;
    }
    return vm::new_string(thread, text);
}

/// Compiles the method of a closed delegate before its first call, as `AggressiveOptimization` would have it.
void compile_unprofiled(vm::Thread& thread, types::Delegate* delegate) {
    auto* callable = static_cast<types::Callable*>(delegate->method);
    if (callable->callable_kind != types::CallableKind::method) fail("this delegate is not bound to one method");
    if (thread.runtime.options().tier != vm::Tier::automatic) return;
    thread.runtime.engine().promote(thread, static_cast<vm::Method*>(callable), nullptr);
}

}  // namespace

std::span<const vm::Native* const> built_in_natives(std::string_view entry_point) {
    static const vm::Native natives[] = {
        vm::generated(built_in_library_name, "", generate_import),
        vm::native<list_method>(built_in_library_name, "kiln_list_method"),
        vm::native<compile_unprofiled>(built_in_library_name, "kiln_compile_unprofiled"),
    };
    static const vm::Native* const addresses[] = {&natives[0], &natives[1], &natives[2]};
    if (c::find_toolkit_function(entry_point) != nullptr) return {&addresses[0], 1};
    for (const vm::Native* const& native : addresses) {
        if (native->name == entry_point) return {&native, 1};
    }
    return {};
}

void set_method_lister(vm::Runtime& runtime, MethodLister lister) { runtime.part<Lister>().list = lister; }

}  // namespace kiln::api
