#pragma once

// The interpreter's form of a method: threaded code whose operands are byte offsets from the frame's base.
//
//     | constants | Activation | parameters, slots and temporaries |
//                              ^ base
//
// A scalar is read at its own width, so an operand may be any field of a slot, but is always written as a whole word.

#include <cstddef>
#include <span>

#include "interp/interpreter.hpp"
#include "support/bits.hpp"

namespace kiln::interp {

struct Instruction;

using Offset = int32_t;

/// Executes one instruction, then tail-calls the next or returns it to `drive`. Returning null ends the activation.
using Handler = const Instruction* (*)(const Instruction* ip, std::byte* base);

/// Usually `to = a op b`, with a constant in `c`; handlers.hpp has the forms.
struct Instruction {
    Handler run;
    Offset to = 0;
    Offset a = 0;
    Offset b = 0;
    int32_t c = 0;

    /// Eight bytes in place of `b` and `c`.
    template <class T>
    T wide() const {
        return load_unaligned<T>(&b);
    }

    template <class T>
    Instruction with_wide(T value) const {
        static_assert(sizeof(T[1]) == 8);
        Instruction result = *this;
        std::memcpy(reinterpret_cast<std::byte*>(&result) + offsetof(Instruction, b), &value, 8);
        return result;
    }
};

/// A profile counter. Increments are not atomic, so threads may lose each other's updates.
class Counter {
public:
    uint32_t get() const { return __atomic_load_n(&count_, __ATOMIC_RELAXED); }
    void set(uint32_t count) const { __atomic_store_n(&count_, count, __ATOMIC_RELAXED); }
    void increment() const { set(get() + 1); }

private:
    mutable uint32_t count_ = 0;
};

/// A branch stores its two edge counters in the instruction slot that follows it.
inline const Counter* edge_counters(const Instruction* branch) {
    return reinterpret_cast<const Counter*>(&branch[1].to);
}

struct JumpTable {
    std::span<Offset> targets;  // in bytes from the instruction; the last is the default
    std::span<Counter> counts;
};

/// A value profile: the commonest values seen at an `observe`.
struct Observations {
    struct Entry {
        std::atomic<uint64_t> value;
        Counter count;
    };
    Counter total;
    bool has_types;
    Entry entries[ir::SiteProfile::most_samples];
};

struct VectorSite {
    ir::VectorOperation operation;
    Offset operands[ir::VectorOperation::max_operands];
    std::atomic<ir::VectorRoutine> routine;
};

using NativeStub = void (*)(void* function, void* result, void* const* arguments);

struct CallSite {
    ir::Signature signature;
    std::span<const Offset> arguments;   // with the ThreadState, if the callee takes it
    uint32_t floating = 0;               // of a C function: bit n is set if argument n is a float
    NativeStub stub = nullptr;           // of a C function with several results or many arguments
    std::span<const Offset> stale = {};  // of a managed call: temporaries that are dead once the callee has started
};

/// An instruction whose counts belong in the profile.
struct Probe {
    ir::Op op;
    uint32_t instruction;
};

struct Code {
    const Instruction* instructions;
    std::span<const uint64_t> constants;
    uint32_t size_below_base;
    uint32_t frame_size;
    uint32_t parameter_count;
    Counter calls;
    uint32_t tidied_calls;  // how many of them clear the stack that they used
    Counter head_start;     // see `call_host_after`

    uint32_t result_count;
    uint32_t filter_context_slot;
    const ir::Type* types;  // of the parameters, and then of the results
    std::span<const ir::SiteId> instruction_sites;
    std::span<const Offset> slots;
    std::span<const uint32_t> pads;  // an instruction index for each region
    std::span<const Probe> probes;
    std::span<const ir::Site> sites;
    std::span<const ir::Inlinee> inlinees;
    std::span<const ir::Region> regions;
    const void* annotation;
    void* keeper;
};

struct Activation : Frame {
    ir::ThreadState* thread;
    Host* host;
    uint64_t* results;
    Code* tail_callee;  // set by a tail call, whose arguments are then at `tail_arguments`
    const uint64_t* tail_arguments;
};

inline constexpr size_t frame_alignment = 16;
inline constexpr Offset activation_size = align_up<Offset>(sizeof(Activation), frame_alignment);
inline constexpr Offset thread_operand = static_cast<Offset>(sizeof(Frame)) - activation_size;

}  // namespace kiln::interp
