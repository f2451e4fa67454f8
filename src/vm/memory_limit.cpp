#include "vm/memory_limit.hpp"

#include "vm/calls/native.hpp"
#include "vm/stopping/scheduler_code.hpp"
#include "vm/threads/heap_embedder.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::vm {
namespace {

/// Types and code mostly last as long as the runtime, which would be useless if they took all of its memory. These are
/// their shares of the limit, in sixteenths. The framework's is larger, so that it works after the script's has run
/// out.
struct Shares {
    size_t types_and_code;
    size_t all_memory;
};
/// What reflection makes also keeps objects alive.
constexpr Shares for_requests{10, 14};
// Handling a full heap takes new methods, so those may exceed the limit a little.
constexpr Shares for_script_methods{10, 17};
constexpr Shares for_framework_methods{14, 17};

/// Only the heap may take the last of the memory, since a script needs some to handle a refusal and free the rest.
constexpr size_t most_left_to_heap = size_t{4} << 20;

constexpr int32_t finalizer_patience_milliseconds = 250;
constexpr size_t stack_step = size_t{64} << 10;

constinit thread_local StackCharge* own_stack = nullptr;

bool is_within(const MemoryAccount& memory, size_t bytes, size_t sixteenths) {
    return bytes / sixteenths <= memory.limit() / 16;
}

size_t types_and_code(const MemoryAccount& memory) {
    return memory.used(MemoryKind::types) + memory.used(MemoryKind::code);
}

/// Frees what it can until `fits`. What a finalizer lets go of takes a second collection.
template <class Fits>
bool reclaim(Thread& thread, Fits fits) {
    if (fits()) return true;
    gc::Heap& heap = thread.runtime.heap();
    heap.release_spare_memory();
    for (int round = 0; round < 2 && !fits(); ++round) {
        HeapEmbedder::collect(thread, gc::CollectionKind::full);
        heap.release_spare_memory();
        if (!fits()) await_finalizers(thread);
    }
    return fits();
}

bool has_room_for_types(Thread& thread, Shares shares, size_t bytes = 0) {
    const MemoryAccount& memory = thread.runtime.memory();
    return !memory.has_limit() || reclaim(thread, [&] {
        return is_within(memory, types_and_code(memory) + bytes, shares.types_and_code) &&
               is_within(memory, memory.total() + bytes, shares.all_memory);
    });
}

}  // namespace

bool make_room(Thread& thread, size_t bytes) {
    const MemoryAccount& memory = thread.runtime.memory();
    if (bytes > memory.limit()) return false;
    // Smaller requests leave less, so that they still succeed once larger ones have been refused.
    const size_t quarters = bytes == 0 ? 2 : bytes < 4096 ? 3 : 4;
    const size_t left_to_heap = std::min(memory.limit() / 8, most_left_to_heap) / 4 * quarters;
    return reclaim(thread, [&] { return memory.has_room_for(bytes + left_to_heap); });
}

bool may_keep_handle(Thread& thread, bool has_grown_table) {
    if (has_grown_table) return has_room(thread);
    const MemoryAccount& memory = thread.runtime.memory();
    return reclaim(thread, [&] { return is_within(memory, memory.total(), for_script_methods.all_memory); });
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
    if (!has_room_for_types(thread, for_requests, bytes)) raise_out_of_memory(thread);
}

void require_room_to_run(Thread& thread, Method* method) {
    // The other methods are few, since their assemblies had to fit.
    const bool has_arguments = method->owner()->is_generic() || !method->arguments().empty();
    if (!has_arguments) return;
    const bool is_frameworks = is_in_framework(method);
    if (has_room_for_types(thread, is_frameworks ? for_framework_methods : for_script_methods)) return;
    if (is_frameworks && may_allocate_from_reserve(thread)) return;
    // A script can free the rest of its memory, but not this.
    if (is_frameworks && !has_room_to_compile(thread.runtime)) thread.runtime.note_damage();
    raise_out_of_memory(thread);
}

bool has_room_to_compile(Runtime& runtime) {
    return is_within(runtime.memory(), types_and_code(runtime.memory()), for_framework_methods.types_and_code);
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
