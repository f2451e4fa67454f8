#pragma once

#include "gc/embedder.hpp"
#include "gc/handles.hpp"
#include "vm/unloading/keepers.hpp"

namespace kiln::vm {

/// What vm keeps with a collectible owner.
struct OwnerState {
    Object* keeper;
    gc::Handle handle;  ///< of the keeper; null in it once the owner has died
    std::string_view name;
    std::atomic<bool> is_unloading;  ///< the program has asked for a load context to go
};

/// Null for the permanent owner, and for a joint one that has no keeper yet.
inline OwnerState* state_of(Owner& owner) { return owner.upper().state.load(std::memory_order_acquire); }

/// The collector's view of owners and retired code: finds what the stacks hold, and frees what has died.
class Unloader final : public types::DependencyListener {
public:
    explicit Unloader(Runtime& runtime) : runtime_(runtime) {}

    /// Gives `owner` its keeper, unless another thread has. Returns the one that it has now.
    Object* adopt(Owner& owner, Object* keeper, std::string_view name);
    void report_memory();
    /// A slot in the list of `owner`'s keeper is cleared once its thread has ended, and can then serve another.
    void add_thread_slot(Thread& thread, Owner& owner, Object** slot);
    Object** reuse_thread_slot(Thread& thread, Owner& owner);

    /// Why a pause reported an owner as a root.
    struct Use {
        Owner* owner;
        int32_t thread_id;  ///< managed; 0 if the thread has none
        bool is_held;       ///< by an `OwnerHold`, rather than a stack
        Method* method;     ///< the one that is running, if that is the reason
    };
    /// Calls `action`, and returns the uses that the last pause meanwhile found. One thread at a time may call it.
    std::vector<Use> record_uses(const std::function<void()>& action);

    // The steps of a pause, as in `gc::Embedder`.

    /// `stack` gives the words of a thread's stack that are in use.
    void scan_roots(gc::RootVisitor& visitor, std::span<const uintptr_t> (*stack)(const Thread&));
    static void* keeper_of(const Type* type, size_t index);
    bool mark_implied(gc::Tracer& tracer);
    void drop_dead(const gc::Liveness& liveness);

private:
    struct ThreadSlot {
        uint32_t thread;  ///< its serial; 0 if the slot is free
        Owner* owner;
        Object** slot;
    };

    void dependency_added(Owner& from, Owner& to) override;
    void forget_ended_threads();
    void note_uses(const Thread* thread, std::span<const uintptr_t> words, std::span<Owner* const> found);

    Runtime& runtime_;
    std::atomic<size_t> reported_bytes_{0};
    std::mutex mutex_;  ///< Guards what follows.
    std::vector<Owner*> joint_with_keepers_;
    std::vector<ThreadSlot> thread_slots_;
    bool records_uses_ = false;
    std::vector<Use> uses_;
    bool has_scanned_ = false;  ///< in this pause
};

}  // namespace kiln::vm
