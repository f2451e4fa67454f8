// Array and Buffer.

#include <cstring>

#include "corelib/natives.hpp"

namespace kiln::corelib {

namespace {

void check_element(Thread& thread, Type* element) {
    auto refuse = [&](std::string_view why) { vm::raise(thread, "System.NotSupportedException", why); };
    if (element->is_byref()) refuse("Cannot create arrays of ByRef.");
    if (element->is_void()) refuse("Arrays of System.Void are not supported.");
    if (element->is_open()) refuse("Cannot create arrays of open type.");
    if (element->is_byref_like()) refuse("Cannot create arrays of ByRef-like values.");
}

void create_instance(Thread& thread, QCallTypeHandle handle, int32_t rank, const int32_t* lengths,
                     const int32_t* lower_bounds, Bool is_array_type, OnStack<Array> result) {
    Type* element = is_array_type != 0 ? handle.type()->element() : handle.type();
    check_element(thread, element);
    auto count = static_cast<size_t>(rank);
    *result = vm::new_array(thread, thread.runtime.loader().array_of(element, rank), {lengths, count},
                            {lower_bounds, lower_bounds != nullptr ? count : 0});
}

int32_t element_kind(Array* array) {
    Type* element = array->type->element();
    return static_cast<int32_t>(element->is_enum() ? element->element()->kind() : element->kind());
}

types::Callable* element_constructor(Thread& /*thread*/, QCallTypeHandle array) {
    return array.type()->element()->default_constructor();
}

void clear(void* memory, size_t size) { std::memset(memory, 0, size); }
void move(void* to, const void* from, size_t size) { std::memmove(to, from, size); }

}  // namespace

void add_array_natives(Natives& natives) {
    natives.add({
        qcall<create_instance>("Array_CreateInstance"),
        qcall<element_constructor>("Array_GetElementConstructorEntrypoint"),
        leaf("System.Array", "GetCorElementTypeOfElementType", element_kind),
        leaf("QCall", "Buffer_Clear", clear),
        leaf("QCall", "Buffer_MemMove", move),
        native<vm::move_references>("System.Buffer", "BulkMoveWithWriteBarrierInternal"),
    });
}

}  // namespace kiln::corelib
