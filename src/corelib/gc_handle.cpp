// GCHandle, DependentHandle and the finalisation of WeakReference.

#include "corelib/threading/threading.hpp"
#include "gc/handles.hpp"
#include "gc/heap.hpp"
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

void set(Thread& thread, Handle handle, Object* object) { table(thread).set(handle, object); }

void* compare_exchange(Thread& thread, Handle handle, Object* object, Object* expected) {
    return table(thread).compare_exchange(handle, object, expected);
}

Handle create_dependent(Thread& thread, Object* target, Object* dependent) {
    return within_limit(thread, [&] { return table(thread).create_dependent(target, dependent); });
}

void* dependent_of(Thread&, Handle handle) { return handle[0] != nullptr ? handle[1] : nullptr; }

void* target_and_dependent(Thread& thread, Handle handle, Object** dependent) {
    void* target = handle[0];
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
        native<set>(handle, "InternalSet"),
        native<compare_exchange>(handle, "InternalCompareExchange"),
        native<create_dependent>(dependent, "InternalAlloc"),
        native<destroy>(dependent, "InternalFree"),
        native<dependent_of>(dependent, "InternalGetDependent"),
        native<target_and_dependent>(dependent, "InternalGetTargetAndDependent"),
        native<set_dependent>(dependent, "InternalSetDependent"),
        native<clear_target>(dependent, "InternalSetTargetToNull"),
    });
}

}  // namespace kiln::corelib
