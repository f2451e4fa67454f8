#pragma once

#include "importer/environment.hpp"
#include "ir/function.hpp"
#include "vm/runtime.hpp"

namespace kiln::vm {

enum class Progress : uint8_t { idle, queued, finished };

/// Which code may call a method's machine code directly, rather than through its cell.
enum class Callers : uint8_t {
    any,
    quick,  ///< it is quick code itself, and such callers are replaced too if they are hot
    none,   ///< it may be freed or edited
};

/// A byte range of an interpreted frame, relative to its base.
struct Extent {
    uint32_t offset;
    uint32_t size;
};

/// An OSR entry point: compiled code that takes over an interpreted frame at one loop's header.
struct LoopEntry {
    types::Callable callable;  ///< has no entry until it is compiled
    uint32_t il_offset;
    std::atomic<Progress> progress;
    std::span<const Extent> needed;  ///< the bytes that are live at the loop header, by offset
    LoopEntry* next;
    interp::Code* code;  ///< whose frames it takes over
};

/// What on-stack replacement knows of a method's interpreter code; see `loops_of`. Starts zeroed.
struct LoopState {
    std::atomic<LoopEntry*> loop_entries;
    std::span<const uint8_t> stays_in_frame;    ///< set before the interpreter's code is published
    std::span<const Extent> frame_slots;        ///< likewise; see `slots_kept_at_loops`
    std::atomic<uint32_t> times_handed_back;    ///< how often OSR code has deoptimised
    std::atomic<uint32_t> calls_at_last_offer;  ///< of the method, when one of its loops last reached the threshold
    std::atomic<uint32_t> short_offers;         ///< how often that took many calls
};

/// What the runtime knows of a method beyond its metadata. Starts zeroed.
struct MethodState {
    std::atomic<const importer::Implementation*> implementation;
    std::atomic<const ir::Signature*> lowered;
    LoopState loops;
    std::atomic<Progress> progress;         ///< of compiling it
    std::atomic<bool> may_load;             ///< compiling may load an assembly, so not in the background
    std::atomic<Callers> direct_callers;    ///< of its code; set before that is installed
    std::atomic<bool> is_hot;               ///< it has outgrown quick code
    std::atomic<uint8_t> changes_of_phase;  ///< how often its code has been retired for one; see phases.hpp
    std::atomic<bool> bypasses_cache;       ///< the cache has the code that a change of phase retired
};

/// The object in a slot of types/upper_slots.hpp, made zeroed on first use.
template <class T>
T& attached(types::Owner& owner, std::atomic<T*>& slot) {
    T* found = slot.load(std::memory_order_acquire);
    if (found == nullptr) [[unlikely]] {
        T* made = new (owner.allocate(sizeof(T), alignof(T))) T{};
        if (slot.compare_exchange_strong(found, made, std::memory_order_acq_rel)) found = made;
    }
    return *found;
}

inline MethodState& state_of(Method* method) { return attached(owner_of(method), method->upper().state); }

/// `Method::stub_kind` of the methods that vm synthesises.
namespace stub_kind {
inline constexpr uint32_t native = 0;   ///< the target is a `Native`
inline constexpr uint32_t own_cil = 1;  ///< runs the original CIL of a target that a stub has replaced
inline constexpr uint32_t late_bound = 2;
inline constexpr uint32_t first_generated = 3;
inline constexpr uint32_t dynamic = 1 << 15;              ///< added to a generated stub's kind, for a `DynamicMethod`
inline constexpr uint32_t first_filter = 1 << 16;         ///< plus the index of the target's clause
inline constexpr uint32_t first_edited_filter = 2 << 16;  ///< plus what `Revisions::number_filter` gave
}  // namespace stub_kind

/// A method that runs `method`'s original CIL, for the stub that replaces it to call.
inline Method* with_own_cil(Method* method) {
    return method->loader().synthesize(method->owner(), method->name(), method->signature(), stub_kind::own_cil,
                                       method);
}

/// The method that runs one of `method`'s filters.
inline Method* filter_method(Method* method, uint32_t kind) {
    return method->loader().synthesize(method->owner(), method->name(), {method->loader().known(Known::i32)}, kind,
                                       method);
}

/// Whether this is the method behind a `DynamicMethod`. Its target is then the `DynamicResolver`, and its owner
/// the `<Module>` type of the module that it was given.
inline bool is_dynamic(const Method* method) {
    return method->kind() == types::MethodKind::stub && method->stub_kind() < stub_kind::first_filter &&
           method->stub_kind() >= stub_kind::dynamic;
}

inline bool is_filter(const Method* method) {
    return method->kind() == types::MethodKind::stub && method->stub_kind() >= stub_kind::first_filter;
}

/// See `importer::Environment::implementation`.
const importer::Implementation* find_implementation(Thread& thread, Method* method, bool needed);

/// The body of a method from `make_stub`.
const importer::StubBody* generate_stub(Thread& thread, Method* stub);

}  // namespace kiln::vm
