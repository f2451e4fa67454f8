// `MethodBase.Invoke`. Each method gets a stub of CIL that unpacks the arguments, so no C++ frame lies between the
// caller and the callee, and a method that is invoked often has its stub compiled.

#include "corelib/reflection/reflection.hpp"
#include "vm/calls/stub_builder.hpp"

namespace kiln::corelib {
namespace {

using cil::Op;
using vm::StubBuilder;

/// `object (object target, void** arguments)`, where each argument is the address of a value.
types::Signature invoker_signature(types::Loader& loader) {
    Type* parameters[] = {loader.known(Known::object), loader.known(Known::native_int)};
    return *loader.intern({.result = parameters[0], .parameters = parameters});
}

void load_unpacked_arguments(StubBuilder& code, Method* callee) {
    int64_t offset = 0;
    for (Type* parameter : callee->signature().parameters) {
        code.emit(Op::ldarg_1).emit(Op::ldc_i4, offset).emit(Op::add).emit(Op::ldind_i);
        if (!parameter->is_byref()) code.emit(Op::ldobj, parameter);
        offset += sizeof(void*);
    }
}

[[noreturn]] void refuse_null_result(Thread& thread) {
    raise_resource(thread, "System.NullReferenceException", "NullReference_InvokeNullRefReturned");
}

void dereference_result(StubBuilder& code, Type* type) {
    static const Native refuse = native<refuse_null_result>("", "");
    cil::Label present = code.new_label();
    code.emit(Op::dup).emit(Op::brtrue, present);
    code.call_native(refuse, {.result = code.loader().known(Known::void_)});
    code.bind(present);
    code.emit(Op::ldobj, type);
}

void return_as_object(StubBuilder& code, Type* type) {
    vm::Runtime& runtime = code.thread.runtime;
    if (type->is_byref()) dereference_result(code, type = type->element());
    if (type->is_void()) {
        code.emit(Op::ldnull);
    } else if (type->is_pointer()) {
        code.emit(Op::ldtoken, type).emit(Op::call, vm::corelib_method(runtime, "System.Type", "GetTypeFromHandle"));
        code.emit(Op::call, vm::corelib_method(runtime, "System.Reflection.Pointer", "Box"));
    } else if (!type->is_reference()) {
        code.emit(Op::box, type->is_function_pointer() ? code.loader().known(Known::native_int) : type);
    }
    code.emit(Op::ret);
}

/// A constructor makes a new object if the target is null, and otherwise runs again on the target.
void generate_invoker(StubBuilder& code) {
    auto* callee = static_cast<Method*>(vm::stub_target(code.method));
    Type* owner = callee->owner();
    if (callee->is_constructor()) {
        cil::Label has_target = code.new_label();
        code.emit(Op::ldarg_0).emit(Op::brtrue, has_target);
        load_unpacked_arguments(code, callee);
        code.emit(Op::newobj, callee);
        return_as_object(code, owner);
        code.bind(has_target);
        if (owner->is_array() || owner->is(Known::string)) return return_as_object(code, callee->signature().result);
    }
    if (!callee->is_static()) code.emit(Op::ldarg_0);
    if (!callee->is_static() && owner->is_value_type()) code.emit(Op::unbox, owner);
    load_unpacked_arguments(code, callee);
    code.emit(callee->is_virtual() && !callee->is_static() && !owner->is_value_type() ? Op::callvirt : Op::call,
              callee);
    return_as_object(code, callee->signature().result);
}

void* invoker_for(Thread& thread, Method* method) {
    auto& slot = method->upper().invoker;
    if (types::Callable* known = slot.load(std::memory_order_acquire)) return known;
    types::Loader& loader = method->loader();
    types::Callable* stub = vm::make_stub(thread.runtime, loader.corelib()->global_type(), "Invoke",
                                          invoker_signature(loader), generate_invoker, method);
    slot.store(stub, std::memory_order_release);
    return stub;
}

/// `RuntimeMethodHandle.InvokeMethod(target, arguments, signature, isConstructor)`.
void generate_invoke_method(StubBuilder& code) {
    static const Native find_invoker = native<invoker_for>("", "");
    Type* word = code.loader().known(Known::native_int);
    Field* method = resolve(code.loader(), CoreField::signature_method);
    code.emit(Op::ldarg_0).emit(Op::ldarg_1).emit(Op::ldarg_2);
    code.emit(Op::ldflda, method).emit(Op::ldind_i);
    code.call_native(find_invoker, {.result = word, .parameters = {&word, 1}});
    code.emit(Op::calli, invoker_signature(code.loader())).emit(Op::ret);
}

/// The stubs that CoreLib emits for `Invoke` call this and drop the result, to keep their target's frame in stack
/// traces. kiln's traces show inlined methods anyway.
void generate_no_address(StubBuilder& code) { code.load_pointer(nullptr).emit(Op::ret); }

}  // namespace

void add_invocation_natives(Natives& natives) {
    natives.add({
        generated("System.RuntimeMethodHandle", "InvokeMethod(Object,Void**,Signature,Boolean)",
                  generate_invoke_method),
        generated("System.StubHelpers.StubHelpers", "NextCallReturnAddress", generate_no_address),
    });
}

}  // namespace kiln::corelib
