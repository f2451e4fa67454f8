#include "vm/objects/dynamic_casts.hpp"

#include "support/error.hpp"
#include "types/casting.hpp"
#include "types/dispatch.hpp"
#include "types/names.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/calls/native.hpp"
#include "vm/calls/stub_builder.hpp"
#include "vm/objects/objects.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::vm {
namespace {

Method* find_dynamic_implementation(Thread& thread, Object* object, Method* declaration) {
    Type* implementer = type_from(call<Object*>(thread, corelib_method(thread.runtime, CoreMethod::castable_get),
                                                object, runtime_type(thread, declaration->owner())));
    Method* target = types::resolve_virtual(implementer, declaration);
    if (target == nullptr) {
        raise(thread, "System.EntryPointNotFoundException",
              fmt::format("{} does not implement {}.", types::full_name(implementer), types::full_name(declaration)));
    }
    return target;
}

void generate_dynamic_call(StubBuilder& il) {
    using enum cil::Op;
    static const Native find = native<find_dynamic_implementation>({}, {});
    Type* word = il.loader().known(Known::native_int);
    Type* const parameters[] = {il.loader().known(Known::object), word};
    il.load_arguments().emit(ldarg_0);
    il.load_pointer(stub_target(il.method)).call_native(find, {word, parameters});
    il.emit(calli, il.method->signature()).emit(ret);
}

}  // namespace

bool is_instance_of(Thread& thread, Object* object, Type* type, bool must_pass) {
    const types::Cast answer = types::cast_of(object->type, type);
    if (answer == types::Cast::ask_object) {
        return call<bool>(thread, corelib_method(thread.runtime, CoreMethod::castable_test), object,
                          runtime_type(thread, type), must_pass);
    }
    if (answer == types::Cast::fails && must_pass) raise_invalid_cast(thread, object->type, type);
    return answer == types::Cast::passes;
}

Method* dynamic_target(Runtime& runtime, Type* type, Method* declaration) {
    if (declaration->is_static() || types::cast_of(type, declaration->owner()) != types::Cast::ask_object)
        return nullptr;
    Method* stub = make_stub(runtime, declaration->owner(), declaration->name(), declaration->signature(),
                             generate_dynamic_call, declaration);
    type->remember(declaration, reinterpret_cast<uintptr_t>(stub));
    return stub;
}

}  // namespace kiln::vm
