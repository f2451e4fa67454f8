// System.Reflection.Emit.DynamicMethod. Its CIL becomes the body of a stub, and so is interpreted, compiled and inlined
// like any other. Each has an owner of its own.

#include "corelib/emit/transcriber.hpp"
#include "gc/finalization.hpp"
#include "vm/memory_limit.hpp"
#include "vm/tiering/method_state.hpp"
#include "vm/unloading/keepers.hpp"

namespace kiln::corelib {
namespace {

void generate(vm::StubBuilder& code) { transcribe(code, static_cast<Object*>(vm::stub_target(code.method))); }

void create(Thread& thread, QCallAssembly module, const char* name, const uint8_t* signature, uint32_t size,
            OnStack<> resolver, OnStack<> result) {
    vm::require_room_for_types(thread);
    Type* owner = module->global_type();
    const types::Signature& parsed = read_dynamic_signature(*module.assembly, {signature, size});
    types::Owner& memory = vm::new_owner(thread, types::Owner::Kind::dynamic_method);
    const types::OwnerHold hold = memory.hold();
    memory.depend_on(owner_of(owner));
    memory.depend_on(owner_of(parsed));
    vm::keep_with(thread, memory, *resolver);
    thread.runtime.heap().finalization().suppress(*resolver);  // its finalizer only asks CoreCLR to free the method
    *result = method_info(thread, vm::make_stub_in(memory, thread.runtime, owner, name, parsed, generate, *resolver));
}

Object* get_resolver(Method* method) {
    return vm::is_dynamic(method) ? static_cast<Object*>(vm::stub_target(method)) : nullptr;
}

}  // namespace

void add_dynamic_method_natives(Natives& natives) {
    natives.add({
        qcall<create>("ModuleHandle_GetDynamicMethod"),
        leaf("System.RuntimeMethodHandle", "IsDynamicMethod", vm::is_dynamic),
        leaf("System.RuntimeMethodHandle", "GetResolver", get_resolver),
    });
}

}  // namespace kiln::corelib
