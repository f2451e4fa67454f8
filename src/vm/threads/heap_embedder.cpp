#include "vm/threads/heap_embedder.hpp"

#include "os/registers.hpp"
#include "vm/calls/native.hpp"
#include "vm/threads/monitors.hpp"
#include "vm/threads/safepoints.hpp"
#include "vm/threads/threads.hpp"
#include "vm/tiering/compiler.hpp"
#include "vm/unloading/unloader.hpp"

namespace kiln::vm {

template <class Action>
void HeapEmbedder::with_stack_marked(Thread& thread, Action action) {
    struct Scope {
        Thread& thread;
        ~Scope() { thread.collecting_from_ = 0; }
    } scope{thread};
    uintptr_t registers[saved_register_count] = {};
    thread.collecting_from_ = save_registers(registers);
    action();
    clear_unused_stack();
}

void HeapEmbedder::collect(Thread& thread, gc::CollectionKind kind) {
    if (kind == gc::CollectionKind::full) withdraw_collectible_jobs(thread);
    with_stack_marked(thread, [&] { thread.runtime.heap().collect(kind); });
}

bool HeapEmbedder::step(Thread& thread, uint64_t nanoseconds) {
    bool is_unfinished = false;
    with_stack_marked(thread, [&] { is_unfinished = thread.runtime.heap().step(nanoseconds); });
    return is_unfinished;
}

std::optional<gc::RootPath> HeapEmbedder::find_path(Thread& thread, void* const* handle) {
    std::optional<gc::RootPath> path;
    with_stack_marked(thread, [&] { path = thread.runtime.heap().find_path(handle); });
    return path;
}

bool HeapEmbedder::stop_world() { return runtime_.safepoints().stop_world(); }

void HeapEmbedder::resume_world() { runtime_.safepoints().resume_world(); }

void HeapEmbedder::scan_roots(gc::RootVisitor& visitor) {
    Thread& self = current_thread();
    uintptr_t registers[saved_register_count] = {};
    self.scan_from_ = self.collecting_from_ != 0 ? self.collecting_from_ : save_registers(registers);
    for (auto& thread : runtime_.threads().locked()) {
        if (thread->scan_from_ > Thread::outside) {
            visitor.scan_conservatively(reinterpret_cast<void*>(thread->scan_from_),
                                        reinterpret_cast<void*>(thread->stack.high));
        }
        visitor.scan_conservatively(&thread->pending, &thread->pending + 1);
        // `caught` is no root: a landing pad loads it before any safepoint.
        visitor.scan_slots(reinterpret_cast<void**>(&thread->managed_thread), 1);
        for (std::span<void*> slots : thread->static_roots_) visitor.scan_slots(slots.data(), slots.size());
    }
    runtime_.unloader().scan_roots(visitor, [](const Thread& thread) -> std::span<const uintptr_t> {
        if (thread.scan_from_ <= Thread::outside) return {};
        return {reinterpret_cast<const uintptr_t*>(thread.scan_from_),
                reinterpret_cast<const uintptr_t*>(thread.stack.high)};
    });
}

void* HeapEmbedder::keeper_of(const void* type, size_t index) {
    return Unloader::keeper_of(static_cast<const Type*>(type), index);
}

bool HeapEmbedder::mark_implied(gc::Tracer& tracer) { return runtime_.unloader().mark_implied(tracer); }

bool HeapEmbedder::finalize_eagerly(void* object) {
    return runtime_.library().finalize_eagerly(runtime_, static_cast<Object*>(object));
}

void HeapEmbedder::drop_dead(const gc::Liveness& liveness) {
    runtime_.monitors().prune(liveness);
    runtime_.unloader().drop_dead(liveness);
}

void HeapEmbedder::finalizers_ready() { runtime_.library().finalizers_ready(runtime_); }

void HeapEmbedder::pause_ended(const gc::Pause& pause) {
    if (!runtime_.options().on_pause) return;
    const Blocking blocking(current_thread());
    runtime_.options().on_pause(pause);
}

}  // namespace kiln::vm
