#include "vm/calls/quick_call.hpp"

#include "vm/calls/stub_builder.hpp"

namespace kiln::vm {
namespace {

using enum cil::Op;

template <cil::Op calling>
void generate_caller(StubBuilder& il) {
    auto* callee = static_cast<Method*>(stub_target(il.method));
    const types::Signature& signature = callee->signature();
    if (!signature.result->is_void()) il.emit(ldarg_2);
    if (signature.has_this) il.emit(ldarg_0);
    int64_t offset = 0;
    for (Type* parameter : signature.parameters) {
        il.emit(ldarg_1).emit(ldc_i4, offset).emit(add).emit(ldind_i);
        offset += sizeof(void*);
        if (parameter->is_byref()) {
            il.emit(ldind_i);
        } else {
            il.emit(ldobj, parameter);
        }
    }
    il.emit(calling, callee);
    if (signature.result->is_byref()) {
        il.emit(conv_u).emit(stind_i);
    } else if (!signature.result->is_void()) {
        il.emit(stobj, signature.result);
    }
    il.emit(ret);
}

}  // namespace

Method* quick_caller(Runtime& runtime, Method* method, bool virtually) {
    types::Loader& loader = runtime.loader();
    Type* word = loader.known(Known::native_int);
    Type* parameters[] = {method->is_static() ? word : method->this_type(), word, word};
    const bool dispatches = virtually && method->is_virtual() && !method->owner()->is_value_type();
    return make_stub(runtime, method->owner(), "Call", *loader.intern({loader.known(Known::void_), parameters}),
                     dispatches ? generate_caller<callvirt> : generate_caller<cil::Op::call>, method);
}

}  // namespace kiln::vm
