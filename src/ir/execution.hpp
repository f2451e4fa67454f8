#pragma once

#include <atomic>
#include <cstdint>

#include "gc/heap.hpp"
#include "ir/ops.hpp"

// The contract between running IR, interpreted or compiled, and the runtime around it.

namespace kiln::ir {

/// Where compiled code last called out: its frame pointer, and the return address at `stack[-1]`. On x86-64 `stack` is
/// the stack pointer before the call; on AArch64 it may point among the code's constants.
struct ExitFrame {
    const uintptr_t* frame = nullptr;
    const uintptr_t* stack = nullptr;
};

/// An entry of a thread's chain of activations, innermost first. It lives on the native stack.
struct Link {
    /// A whole word: the rest of a stale pointer, left as padding, could keep an object alive.
    enum class Kind : uintptr_t {
        interpreted,  // an `interp::Frame`
        compiled,     // a `CompiledLink`
        boundary,     // C++ that called managed code, and catches whatever it throws
    };
    Link* previous;
    Kind kind;
};

/// A run of compiled frames that C++ entered. The innermost of them is the thread's `exit`.
struct CompiledLink : Link {
    ExitFrame outer_exit;  // that of the next run outward, put back on return
};

/// Lets a thread that stays summoned (its `limit` is all ones) skip the slow path of its next `count` polls, as long as
/// its stack pointer is in a range. It does not cover the poll after a `call_native`.
struct PollPass {
    bool take(uintptr_t stack) { return --count >= 0 && stack >= low && stack < high; }

    uintptr_t low = 0;
    uintptr_t high = 0;
    int64_t count = 0;  // `Services::poll` sets it afresh
};

/// The part of a thread's context that running IR uses.
struct ThreadState {
    /// A poll calls `Services::poll` when the stack pointer is below this. All ones summons the thread to a safepoint.
    std::atomic<uintptr_t> limit{0};
    gc::AllocationBuffer allocation;
    /// The pending exception, or null. Tested after every call into the runtime.
    void* pending = nullptr;
    /// Set before every call from compiled code into the runtime or native code.
    ExitFrame exit;
    /// Non-zero during a `call_native`: the stack from here up, which must hold the callee-saved registers too, has all
    /// the thread's references. Written with plain stores, and cleared before a poll on the way back.
    std::atomic<uintptr_t> stopped_stack{0};
    Link* top = nullptr;
    /// A landing pad first loads these two: the exception, and which handler will catch it.
    void* caught = nullptr;
    uint64_t caught_by = 0;
    /// Blocks of thread statics by index, null until first used.
    void** static_blocks = nullptr;
    uint32_t static_block_count = 0;
    PollPass poll_pass;
    /// Each cold call counts this down. The one that takes it below zero stores its return address, and summons the
    /// thread.
    int64_t cold_calls_left = 0;
    const void* cold_call = nullptr;
};

/// Where compiled code continues with the pending exception: a pad, or the return into the stub that entered this run
/// of frames. Either finds its stack pointer from `frame`.
struct Landing {
    const void* code;
    const uintptr_t* frame;
};

/// The slow paths. Each may collect, call managed code or leave an exception pending.
struct Services {
    /// `stack` is the lowest address that the caller means to use.
    void (*poll)(ThreadState*, uintptr_t stack);
    void (*trap)(ThreadState*, Trap);
    void* (*allocate)(ThreadState*, void* type);
    /// Also takes negative and huge lengths, and throws.
    void* (*allocate_array)(ThreadState*, void* type, int64_t length);
    uintptr_t (*lookup)(ThreadState*, void* type, void* key);
    void (*initialize)(ThreadState*, void* type);
    /// For compiled code that finds an exception pending after a call.
    Landing (*unwind)(ThreadState*);
    gc::Heap* heap;  // for its write barrier
};

}  // namespace kiln::ir
