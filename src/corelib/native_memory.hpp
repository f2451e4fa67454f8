#pragma once

#include <optional>

#include "corelib/natives.hpp"
#include "os/last_error.hpp"
#include "vm/memory_limit.hpp"

// The memory behind `NativeMemory`, `Marshal.AllocHGlobal` and `Marshal.AllocCoTaskMem`. It is tracked in an embedded
// runtime, which frees it when it ends, and in any runtime that has a memory limit.

namespace kiln::corelib {

struct NativeBlock {
    size_t size;
    /// Frees it when an embedded runtime ends. Null if its ownership may have passed to native code.
    void (*release)(void*);
};

inline bool tracks_native_memory(vm::Runtime& runtime) {
    return !runtime.options().owns_process || runtime.memory().has_limit();
}

/// Makes the table of blocks now, so that it outlives every part of the runtime that is made later.
void prepare_native_blocks(vm::Runtime& runtime);

// These keep the last system error.

/// Counts a block as the script's. Ignores null.
void add_native_block(Thread& thread, void* memory, NativeBlock block);
std::optional<NativeBlock> remove_native_block(Thread& thread, void* memory);

/// Null if the block does not fit, or if `make` fails. Keeps the last system error that `make` leaves.
template <class Make>
void* allocate_native_block(Thread& thread, NativeBlock block, Make make) {
    MemoryCharge reserved(&thread.runtime.memory(), MemoryKind::native);
    if (thread.runtime.memory().has_limit() && !vm::try_charge(thread, reserved, block.size)) return nullptr;
    void* memory = make();
    add_native_block(thread, memory, block);
    return memory;
}

/// A block that native code allocated stays its responsibility, but is counted from here on.
template <class Move>
void* reallocate_native_block(Thread& thread, void* memory, NativeBlock block, Move move) {
    const std::optional<NativeBlock> old = remove_native_block(thread, memory);
    if (memory != nullptr) block.release = old ? old->release : nullptr;
    void* moved = allocate_native_block(thread, block, move);
    if (moved == nullptr && old) add_native_block(thread, memory, *old);
    return moved;
}

}  // namespace kiln::corelib
