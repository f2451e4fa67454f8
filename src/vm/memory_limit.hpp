#pragma once

#include "vm/threads/thread.hpp"

// Enforces `Options::memory_limit` outside the heap. The runtime's own allocations are counted but never refused, since
// most happen where a failure would do harm. Instead these checks stand wherever a script can ask for any amount of
// memory, and the heap gets only what the rest leaves. Each check is a safepoint, and collects before it refuses.

namespace kiln::vm {

/// Adds `bytes` to the charge, unless they do not fit.
bool try_charge(Thread& thread, MemoryCharge& charge, size_t bytes);

/// `has_room` under a limit.
bool make_room(Thread& thread, size_t bytes);

inline bool has_room(Thread& thread, size_t bytes = 0) {
    return !thread.runtime.memory().has_limit() || make_room(thread, bytes);
}

/// After making a handle for a script. One that reuses a free slot is refused only far past the limit.
bool may_keep_handle(Thread& thread, bool has_grown_table);

// These throw `OutOfMemoryException`.
inline void require_room(Thread& thread, size_t bytes = 0) {
    if (!has_room(thread, bytes)) raise_out_of_memory(thread);
}
/// Before making a type or a method, or loading an assembly of `bytes`, at the script's request.
void require_room_for_types(Thread& thread, size_t bytes = 0);
/// Before a method first runs.
void require_room_to_run(Thread& thread, Method* method);

/// Whether a method that already runs may be compiled as well. Does not collect.
bool has_room_to_compile(Runtime& runtime);

/// After a collection: waits briefly for the finalizers, which may release memory. False if there are none to run.
bool await_finalizers(Thread& thread);

/// Charges for the stack of a thread that the runtime starts, as far as the thread has reached. The thread's stack
/// check fails below that, so growth costs nothing between steps.
class StackCharge {
public:
    static constexpr size_t first_bytes = size_t{128} << 10;

    explicit StackCharge(Runtime& runtime) : charge_(&runtime.memory(), MemoryKind::stacks, first_bytes) {}
    ~StackCharge();

    /// Call on the thread itself, once its stack is known.
    void begin(const Thread& thread);

    /// The lowest address that the calling thread has paid for; 0 if its stack is not charged.
    static uintptr_t end_for(const Thread& thread) { return thread.is_host ? 0 : own_end(); }

private:
    friend void poll_and_charge_stack(Thread& thread, uintptr_t stack);

    static uintptr_t own_end();

    MemoryCharge charge_;
    uintptr_t end_ = 0;
};

/// `poll` for running code, whose stack may have grown. If that cannot be paid for, leaves an exception pending.
void poll_and_charge_stack(Thread& thread, uintptr_t stack);

}  // namespace kiln::vm
