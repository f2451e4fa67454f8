#include "vm/editing/added_fields.hpp"

#include <atomic>

#include "vm/calls/invoke.hpp"
#include "vm/calls/native.hpp"
#include "vm/calls/stub_builder.hpp"
#include "vm/objects/objects.hpp"
#include "vm/objects/statics.hpp"
#include "vm/threads/thread.hpp"
#include "vm/unloading/keepers.hpp"

namespace kiln::vm {
namespace {

bool has_one_value(const Field* field) { return field->is_static() && !field->is_thread_static(); }

Type* box_type_of(Field* field) {
    types::Loader& loader = field->owner()->loader();
    Type* type = field->type();
    if (type->is_pointer() || type->is_function_pointer()) type = loader.known(Known::native_int);
    return loader.instantiate(loader.corelib_type("System.Runtime.CompilerServices", "StrongBox`1"), type);
}

Type* table_type_of(Field* field) {
    types::Loader& loader = field->owner()->loader();
    Type* const arguments[] = {loader.known(Known::object), box_type_of(field)};
    return loader.instantiate(loader.corelib_type("System.Runtime.CompilerServices", "ConditionalWeakTable`2"),
                              arguments);
}

void make_table(Thread& thread, Field* field, std::atomic<Object*>* slot) {
    Object* table = new_object(thread, table_type_of(field));
    call(thread, table->type->default_constructor(), table);
    keep_with(thread, owner_of(field), table);
    Object* none = nullptr;
    slot->compare_exchange_strong(none, table);
}

/// The stub owns the field's storage. If two threads write it, only one's is ever used.
void generate_accessor(StubBuilder& il) {
    using enum cil::Op;
    auto* field = static_cast<Field*>(stub_target(il.method));
    Field* value = box_type_of(field)->get_field("Value");
    if (has_one_value(field)) {
        Object* box = new_object(il.thread, value->owner());
        keep_with(il.thread, owner_of(field), box);
        il.load_pointer(&box->at<std::byte>(value->offset())).emit(ret);
        return;
    }
    // Making the table runs managed code, which the compiler's thread must not.
    static const Native make = native<make_table>({}, {});
    const void* slot = owner_of(field).allocate(sizeof(std::atomic<Object*>));
    Type* const words[] = {il.loader().known(Known::native_int), il.loader().known(Known::native_int)};
    const cil::Label ready = il.new_label();
    il.load_pointer(slot).emit(volatile_).emit(ldind_ref).emit(brtrue, ready);
    il.load_pointer(field).load_pointer(slot).call_native(make, {il.loader().known(Known::void_), words});
    il.bind(ready);
    il.load_pointer(slot).emit(ldind_ref);
    if (field->is_static()) {
        il.emit(cil::Op::call, corelib_method(il.thread.runtime, "System.Threading.Thread", "get_CurrentThread"));
    } else {
        il.emit(ldarg_0);
    }
    il.emit(cil::Op::call, table_type_of(field)->get_method("GetOrCreateValue", 1)).emit(ldflda, value).emit(ret);
}

}  // namespace

Method* added_field_accessor(Runtime& runtime, Field* field) {
    types::Loader& loader = runtime.loader();
    Type* const parameters[] = {loader.known(Known::object)};
    return make_stub(runtime, field->owner(), field->name(),
                     *loader.intern({loader.byref_to(field->type()), parameters}), generate_accessor, field);
}

std::byte* field_address(Thread& thread, Field* field, Object* object) {
    if (field->is_added() && !field->has_rva())
        return call<std::byte*>(thread, added_field_accessor(thread.runtime, field), object);
    if (field->is_static()) return static_address(thread, field);
    return field->owner()->is_value_type() ? object->data() + field->offset() : &object->at<std::byte>(field->offset());
}

}  // namespace kiln::vm
