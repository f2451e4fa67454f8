// GCHandle, DependentHandle and the finalisation of WeakReference.

#include "corelib/threading/threading.hpp"
#include "gc/handles.hpp"
#include "gc/heap.hpp"
#include "vm/calls/stub_builder.hpp"
#include "vm/memory_limit.hpp"

namespace kiln::corelib {
namespace {

using gc::Handle;

gc::HandleTable& table(Thread& thread) { return thread.runtime.heap().handles(); }

template <class Make>
Handle within_limit(Thread& thread, Make make) {
    const MemoryAccount& memory = thread.runtime.memory();
    if (!memory.has_limit()) return make();
    const size_t before = memory.used(MemoryKind::handles);
    const Handle handle = make();
    if (vm::may_keep_handle(thread, memory.used(MemoryKind::handles) != before)) return handle;
    table(thread).destroy(handle);
    vm::raise_out_of_memory(thread);
}

Handle create(Thread& thread, Object* object, int32_t type) {
    if (type < 0 || type > static_cast<int32_t>(gc::HandleKind::pinned)) vm::raise_unsupported(thread, "COM handles");
    return within_limit(thread, [&] {
        return table(thread).create(static_cast<gc::HandleKind>(type), object, gc::HandleOwner::script);
    });
}

bool destroy(Thread& thread, Handle handle) {
    table(thread).destroy(handle);
    return true;
}

void* get_while_clearing(Thread& thread, Handle handle) { return table(thread).get_for_script(handle); }

/// CoreLib only loads the slot, which is right unless a marking is clearing dead handles.
void generate_get(vm::StubBuilder& il) {
    using enum cil::Op;
    static const Native slowly = native<get_while_clearing>({}, {});
    const cil::Label is_clearing = il.new_label();
    il.load_pointer(&table(il.thread).is_clearing()).emit(volatile_).emit(ldind_u1).emit(brtrue, is_clearing);
    il.load_arguments().emit(ldind_ref).emit(ret);
    il.bind(is_clearing);
    il.load_arguments().call_native(slowly, il.method->signature()).emit(ret);
}

void set(Thread& thread, Handle handle, Object* object) { table(thread).set(handle, object); }

void* compare_exchange(Thread& thread, Handle handle, Object* object, Object* expected) {
    return table(thread).compare_exchange(handle, object, expected);
}

Handle create_dependent(Thread& thread, Object* target, Object* dependent) {
    return within_limit(thread, [&] { return table(thread).create_dependent(target, dependent); });
}

void* dependent_of(Thread& thread, Handle handle) {
    return table(thread).get_for_script(handle) != nullptr ? handle[1] : nullptr;
}

void* target_and_dependent(Thread& thread, Handle handle, Object** dependent) {
    void* target = table(thread).get_for_script(handle);
    vm::store_reference(thread, dependent, static_cast<Object*>(target != nullptr ? handle[1] : nullptr));
    return target;
}

void set_dependent(Thread& thread, Handle handle, Object* dependent) { table(thread).set(handle + 1, dependent); }

void clear_target(Thread& thread, Handle handle) { table(thread).set(handle, nullptr); }

}  // namespace

/// `WeakReference<T>` relies on the runtime for this, since its own finalizer is empty.
bool finalize_weak_reference(vm::Runtime& runtime, Object* object) {
    if (!object->type->is_corelib("System", "WeakReference`1") &&
        !object->type->is_corelib("System", "WeakReference")) {
        return false;
    }
    constexpr uintptr_t tracks_resurrection = 1, tags = 3;
    auto& tagged_handle = object->at<uintptr_t>(Object::data_offset);
    if (uintptr_t handle = tagged_handle & ~tags) runtime.heap().handles().destroy(reinterpret_cast<Handle>(handle));
    tagged_handle &= tracks_resurrection;
    return true;
}

void add_gc_handle_natives(Natives& natives) {
    constexpr std::string_view handle = "System.Runtime.InteropServices.GCHandle";
    constexpr std::string_view dependent = "System.Runtime.DependentHandle";
    natives.add({
        native<create>(handle, "_InternalAlloc"),
        native<destroy>(handle, "_InternalFree"),
        generated(handle, "InternalGet", generate_get),
        native<set>(handle, "InternalSet"),
        native<compare_exchange>(handle, "InternalCompareExchange"),
        native<create_dependent>(dependent, "InternalAlloc"),
        native<destroy>(dependent, "InternalFree"),
        generated(dependent, "InternalGetTarget", generate_get),
        native<dependent_of>(dependent, "InternalGetDependent"),
        native<target_and_dependent>(dependent, "InternalGetTargetAndDependent"),
        native<set_dependent>(dependent, "InternalSetDependent"),
        native<clear_target>(dependent, "InternalSetTargetToNull"),
    });
}

}  // namespace kiln::corelib
