#include "vm/memory_limit.hpp"

#include "vm/calls/native.hpp"
#include "vm/stopping/scheduler_code.hpp"
#include "vm/threads/heap_embedder.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::vm {
namespace {

// Types and code mostly last as long as the runtime, which would be useless if they took all of its memory. These are
// their shares of the limit, in sixteenths. The framework's is larger, so that it works after the script's has run out.
constexpr size_t script_share = 12;
constexpr size_t framework_share = 14;
/// Handling a full heap takes new methods, so those may exceed the limit a little.
constexpr size_t share_of_all_memory = 17;

constexpr int32_t finalizer_patience_milliseconds = 250;
constexpr size_t stack_step = size_t{64} << 10;

constinit thread_local StackCharge* own_stack = nullptr;

bool types_fit(const MemoryAccount& memory, size_t share, size_t bytes) {
    const size_t sixteenth = memory.limit() / 16;
    return (memory.used(MemoryKind::types) + memory.used(MemoryKind::code) + bytes) / share <= sixteenth &&
           (memory.total() + bytes) / share_of_all_memory <= sixteenth;
}

/// Frees what it can until `fits`. What a finalizer lets go of takes a second collection.
template <class Fits>
bool reclaim(Thread& thread, Fits fits) {
    gc::Heap& heap = thread.runtime.heap();
    heap.release_spare_memory();
    for (int round = 0; round < 2 && !fits(); ++round) {
        HeapEmbedder::collect(thread, gc::CollectionKind::full);
        heap.release_spare_memory();
        if (!fits()) await_finalizers(thread);
    }
    return fits();
}

bool has_room_for_types(Thread& thread, size_t share, size_t bytes) {
    const auto fits = [&] { return types_fit(thread.runtime.memory(), share, bytes); };
    return fits() || reclaim(thread, fits);
}

}  // namespace

bool make_room(Thread& thread, size_t bytes) {
    const MemoryAccount& memory = thread.runtime.memory();
    if (bytes > memory.limit()) return false;
    return reclaim(thread, [&] { return memory.has_room_for(bytes); });
}

bool try_charge(Thread& thread, MemoryCharge& charge, size_t bytes) {
    while (has_room(thread, bytes)) {
        charge.add(bytes);
        if (thread.runtime.memory().has_room_for(0)) return true;
        charge.remove(bytes);  // another thread took the room first
    }
    return false;
}

void require_room_for_types(Thread& thread, size_t bytes) {
    if (!has_room_for_types(thread, script_share, bytes)) raise_out_of_memory(thread);
}

void require_room_to_run(Thread& thread, Method* method) {
    // The other methods are few, since their assemblies had to fit.
    const bool has_arguments = method->owner()->is_generic() || !method->arguments().empty();
    if (!has_arguments || !thread.runtime.memory().has_limit()) return;
    if (!is_in_framework(method)) return require_room_for_types(thread);
    if (has_room_for_types(thread, framework_share, 0) || may_allocate_from_reserve(thread)) return;
    // A script can free the rest of its memory, but not this.
    if (!has_room_to_compile(thread.runtime)) thread.runtime.note_damage();
    raise_out_of_memory(thread);
}

bool has_room_to_compile(Runtime& runtime) {
    const MemoryAccount& memory = runtime.memory();
    return (memory.used(MemoryKind::types) + memory.used(MemoryKind::code)) / framework_share <= memory.limit() / 16;
}

bool await_finalizers(Thread& thread) {
    const auto is_over = [&] {
        return thread.abort_request.load() != Abort::none || !thread.runtime.library().is_finalizing_elsewhere(thread);
    };
    if (is_over()) return false;
    const Blocking blocking(thread);
    thread.runtime.threads().wait_until(is_over, deadline_after(finalizer_patience_milliseconds));
    return true;
}

StackCharge::~StackCharge() {
    if (own_stack == this) own_stack = nullptr;
}

void StackCharge::begin(const Thread& thread) {
    end_ = thread.stack.high - first_bytes;
    own_stack = this;
}

uintptr_t StackCharge::own_end() { return own_stack != nullptr ? own_stack->end_ : 0; }

void poll_and_charge_stack(Thread& thread, uintptr_t stack) {
    poll(thread, stack);
    if (thread.pending != nullptr || stack >= StackCharge::end_for(thread)) return;
    const size_t bytes = align_up(own_stack->end_ - stack, stack_step);
    if (thread.abort_request.load() != Abort::none) {
        own_stack->charge_.add(bytes);  // the thread is being stopped already
    } else if (!try_charge(thread, own_stack->charge_, bytes)) {
        raise_out_of_memory(thread);
    }
    own_stack->end_ -= bytes;
    safepoint(thread);  // installs the new limit
}

}  // namespace kiln::vm
