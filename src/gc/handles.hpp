#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "gc/brief_mutex.hpp"
#include "os/reserved_memory.hpp"
#include "support/memory_account.hpp"

namespace kiln::gc {

class Space;
class Tracer;

/// The first four have the values of `GCHandleType`.
enum class HandleKind : uint8_t {
    weak,       ///< Cleared before its object's finalizer runs.
    weak_long,  ///< Cleared when its object is freed.
    strong,
    pinned,     ///< Strong, and keeps its object in place.
    dependent,  ///< Two slots: the first is weak_long, and keeps the second alive for as long as it lasts.
    keeper,     ///< As weak_long, but only a full collection clears it.
};

/// Managed code can use a handle that it has freed. That must never reach one that C++ relies on, so their slots
/// differ.
enum class HandleOwner : uint8_t { runtime, script };

/// The address of a slot that holds a reference. Write it through the table. A strong, pinned or keeper handle may be
/// read directly, and the others through `HandleTable::get`.
using Handle = void**;

/// Thread-safe. `destroy` may be called at any time; the rest only by a thread that a collection would wait for.
class HandleTable {
public:
    /// `advance_marking` makes one pause.
    HandleTable(const Space& space, MemoryAccount* account, std::function<void()> advance_marking);
    HandleTable(const HandleTable&) = delete;
    HandleTable& operator=(const HandleTable&) = delete;
    ~HandleTable();

    Handle create(HandleKind kind, void* object, HandleOwner owner = HandleOwner::runtime);
    Handle create_dependent(void* primary, void* secondary);
    /// Does nothing to a slot that is free. A free slot reads as null, and writing to it does no harm. A
    /// script's slot is not reused until many others have been freed, so that a stale copy of its handle stays
    /// harmless.
    void destroy(Handle handle);

    /// A marking clears dead handles over several pauses, and this hides those that it has yet to come to. A long weak
    /// or dependent handle may give an object that is about to be found dead, as if a finalizer had kept it.
    void* get(Handle handle) {
        if (is_clearing_.load(std::memory_order_acquire)) [[unlikely]]
            settle(handle);
        return std::atomic_ref(*handle).load(std::memory_order_acquire);
    }

    /// The same, but waits for the marking to decide on such an object, and so is a safepoint.
    void* get_for_script(Handle handle);

    /// While this is false, any handle may be read directly. It changes only in a pause.
    const std::atomic<bool>& is_clearing() const { return is_clearing_; }

    /// Also sets the second slot of a dependent handle, given `handle + 1`.
    void set(Handle handle, void* object);

    /// Returns what the slot held.
    void* compare_exchange(Handle handle, void* object, void* expected);

    static HandleKind kind_of(Handle handle);

    // The collector's side. Unless `all`, only the slots near those written since `forget_writes` are looked at.

    /// Leaves out empty handles. `visit` must not use the table.
    void for_each(HandleKind kind, bool all, const std::function<void(Handle)>& visit);
    /// Follows the written dependent handles until no more can be.
    void trace_dependents(Tracer& tracer);
    /// Clears the handles whose objects were not reached, and updates the others.
    void clear_dead(HandleKind kind, const Tracer& tracer, bool all);
    /// Tells a marking of the written handles that it may have passed already.
    void report_writes(Tracer& marking);
    /// Calls `visit` for each written slot that holds a reference, of any kind, unless only `touch` wrote it.
    void for_each_stored(const std::function<void(Handle)>& visit);
    /// Makes the next young collection look at a slot.
    void touch(Handle handle);
    void forget_writes();
    /// A measure of the time that they take.
    size_t bytes(bool all);

    // Passes that take several pauses. Each call does a part from `position` on, which starts at 0, and advances that.
    // It returns a measure of the time taken, in bytes; 0 if there was no more to do.

    /// Calls `visit` for each slot that holds a reference.
    size_t visit_some(HandleKind kind, size_t& position, const std::function<void(Handle)>& visit);

    /// Marks the second objects of the dependent handles whose first are marked. A marking's passes are numbered from
    /// 0.
    size_t mark_some_dependents(size_t pass, size_t& position, Tracer& marking);

    /// From now on, the handles of this kind whose objects are not traced count as cleared. No old object may be traced
    /// until `clear_some` has been through them. `weak` comes first, and `dependent` last.
    void condemn(HandleKind kind);
    size_t clear_some(HandleKind kind, size_t& position);
    void end_clearing();

    /// Between the first `condemn` and the last: whether the program has no way to an untraced object.
    bool is_sealed() const { return has_undecided_ && !has_revived_.load(std::memory_order_relaxed); }

private:
    struct Chunk;
    static constexpr size_t kind_count = 6;

    Handle take_slot(HandleKind kind, HandleOwner owner);
    Chunk*& first_with_room(HandleKind kind, HandleOwner owner);
    void make_available(Handle handle);
    void note_write(Handle handle, uint8_t how);
    bool is_condemned(const Chunk& chunk) const;
    bool is_undecided(Handle handle) const;
    void settle(Handle handle);
    void clear_untraced(Chunk& chunk);

    Chunk* new_chunk(HandleKind kind, HandleOwner owner);

    template <class Visit>
    void for_each_handle(HandleKind kind, bool all, Visit visit);

    const Space& space_;
    const std::function<void()> advance_marking_;
    BriefMutex mutex_;
    MemoryCharge charge_;
    std::list<ReservedMemory> slabs_;  ///< Hold all but the first few chunks, and go back to the system with the table.
    std::vector<std::unique_ptr<Chunk>> first_chunks_;
    std::array<std::vector<Chunk*>, kind_count> chunks_;  ///< By kind.
    size_t chunk_count_ = 0;
    std::vector<Chunk*> written_chunks_;
    std::array<std::array<Chunk*, kind_count>, 2> with_room_{};  ///< Lists, by owner and kind.
    std::vector<Handle> quarantine_;                             ///< A ring of the script's slots that were freed last.
    size_t quarantined_count_ = 0;
    std::array<uint8_t, kind_count> epochs_{};  ///< Count the calls of `condemn`.
    bool has_undecided_ = false;                ///< Short weak handles are condemned, and dependent ones not yet.
    std::atomic<bool> has_revived_ = false;     ///< `get` has given an untraced object meanwhile.
    std::atomic<bool> is_clearing_ = false;
};

}  // namespace kiln::gc
