// System.Reflection.Emit.DynamicMethod. Its CIL becomes the body of a stub, and so is interpreted, compiled and inlined
// like any other. A dynamic method lasts as long as its runtime.

#include "corelib/emit/transcriber.hpp"
#include "vm/memory_limit.hpp"
#include "vm/tiering/method_state.hpp"

namespace kiln::corelib {
namespace {

void generate(vm::StubBuilder& code) { transcribe(code, static_cast<Object*>(vm::stub_target(code.method))); }

void create(Thread& thread, QCallAssembly module, const char* name, const uint8_t* signature, uint32_t size,
            OnStack<> resolver, OnStack<> result) {
    vm::require_room_for_types(thread);
    vm::keep_forever(thread, *resolver);
    Type* owner = module->global_type();
    const types::Signature& parsed = read_dynamic_signature(*module.assembly, {signature, size});
    *result = method_info(thread,
                          vm::make_stub_in(owner_of(owner), thread.runtime, owner, name, parsed, generate, *resolver));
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
