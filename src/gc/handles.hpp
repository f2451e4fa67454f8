#pragma once

#include <array>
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

/// The address of a slot that holds a reference. Read it directly, but write it through the table.
using Handle = void**;

/// Thread-safe. `destroy` may be called at any time; the rest only by a thread that a collection would wait for.
class HandleTable {
public:
    explicit HandleTable(MemoryAccount* account = nullptr);
    HandleTable(const HandleTable&) = delete;
    HandleTable& operator=(const HandleTable&) = delete;
    ~HandleTable();

    Handle create(HandleKind kind, void* object, HandleOwner owner = HandleOwner::runtime);
    Handle create_dependent(void* primary, void* secondary);
    /// Does nothing to a slot that is free. A free slot reads as null, and writing to it does no harm. A
    /// script's slot is not reused until many others have been freed, so that a stale copy of its handle stays
    /// harmless.
    void destroy(Handle handle);

    /// Also sets the second slot of a dependent handle, given `handle + 1`.
    void set(Handle handle, void* object);

    /// Returns what the slot held.
    void* compare_exchange(Handle handle, void* object, void* expected);

    static HandleKind kind_of(Handle handle);

    // The collector's side. Unless `all`, only the chunks written since `forget_writes` are looked at.

    /// Leaves out empty handles. `visit` must not use the table.
    void for_each(HandleKind kind, bool all, const std::function<void(Handle)>& visit);
    /// Visits a few thousand handles from `position` on, which starts at 0, and advances that. Returns a measure of the
    /// time taken, in bytes; 0 if there were no more.
    size_t visit_some(HandleKind kind, size_t& position, Tracer& tracer);
    /// Follows dependent handles until no more can be. False if the tracer runs out of time.
    bool trace_dependents(Tracer& tracer, bool all);
    /// Clears the handles whose objects were not reached, and updates the others.
    void clear_dead(HandleKind kind, const Tracer& tracer, bool all);
    void forget_writes();
    /// A measure of the time that they take.
    size_t bytes(bool all);

private:
    struct Chunk;
    static constexpr size_t kind_count = 6;

    Handle take_slot(HandleKind kind, HandleOwner owner);
    Chunk*& first_with_room(HandleKind kind, HandleOwner owner);
    void make_available(Handle handle);
    void note_write(Handle handle);

    Chunk* new_chunk(HandleKind kind, HandleOwner owner);

    template <class Visit>
    void for_each_slot(HandleKind kind, bool all, Visit visit);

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
};

}  // namespace kiln::gc
