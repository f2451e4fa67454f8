#include "vm/unloading/keepers.hpp"

#include "vm/calls/invoke.hpp"
#include "vm/objects/objects.hpp"
#include "vm/threads/thread.hpp"
#include "vm/unloading/unloader.hpp"

namespace kiln::vm {

namespace {

Object* new_keeper(Thread& thread) { return new_object(thread, corelib_type(thread.runtime, CoreType::keeper)); }

/// A keeper's objects are in a list of arrays, each of an object and the next array.
Array* add_to(Thread& thread, Object* keeper, Object* object) {
    Array* link = new_vector(thread, thread.runtime.loader().known(Known::object), 2);
    store_reference(thread, link->elements<Object*>(), object);
    Object*& first = field_of<Object*>(keeper, CoreField::keeper_objects);
    Object* next = std::atomic_ref(first).load(std::memory_order_relaxed);
    do {
        store_reference(thread, link->elements<Object*>() + 1, next);
    } while (!std::atomic_ref(first).compare_exchange_weak(next, link));
    thread.runtime.heap().cards().record_store(&first);
    return link;
}

}  // namespace

Owner& new_owner(Thread& thread, Owner::Kind kind, std::string_view name) {
    report_owned_memory(thread);
    Object* keeper = new_keeper(thread);
    Owner& owner = thread.runtime.loader().owners().add(kind);
    thread.runtime.unloader().adopt(owner, keeper, name);
    return owner;
}

Object* keeper_of(Thread& thread, Owner& owner) {
    if (!owner.is_collectible()) return nullptr;
    if (const OwnerState* state = state_of(owner)) return state->keeper;
    Object* keeper = new_keeper(thread);
    for (Owner* part : owner.parts()) add_to(thread, keeper, state_of(*part)->keeper);
    return thread.runtime.unloader().adopt(owner, keeper, {});
}

void keep_with(Thread& thread, Owner& owner, Object* object) {
    if (!owner.is_collectible()) return keep_forever(thread, object);
    thread.runtime.heap().pin(object);
    add_to(thread, keeper_of(thread, owner), object);
}

void keep_with_thread(Thread& thread, Owner& owner, Object* object) {
    Unloader& unloader = thread.runtime.unloader();
    Object** slot = unloader.reuse_thread_slot(thread, owner);
    if (slot == nullptr) {
        Array* link = add_to(thread, keeper_of(thread, owner), nullptr);
        thread.runtime.heap().pin(link);
        slot = link->elements<Object*>();
        unloader.add_thread_slot(thread, owner, slot);
    }
    thread.runtime.heap().pin(object);
    store_reference(thread, slot, object);
}

void destroy_with(Runtime& runtime, Owner& owner, void** handle) {
    owner.on_free([&runtime, handle] { runtime.heap().handles().destroy(handle); });
}

void report_owned_memory(Thread& thread) { thread.runtime.unloader().report_memory(); }

}  // namespace kiln::vm
