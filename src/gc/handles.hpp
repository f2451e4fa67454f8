#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

namespace kiln::gc {

class Marker;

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
    HandleTable() = default;
    HandleTable(const HandleTable&) = delete;
    HandleTable& operator=(const HandleTable&) = delete;
    ~HandleTable();

    Handle create(HandleKind kind, void* object, HandleOwner owner = HandleOwner::runtime);
    Handle create_dependent(void* primary, void* secondary);
    /// Does nothing to a slot that is free. A free slot reads as null, and writing to it does no harm.
    void destroy(Handle handle);

    /// Also sets the second slot of a dependent handle, given `handle + 1`.
    void set(Handle handle, void* object);

    /// Returns what the slot held.
    void* compare_exchange(Handle handle, void* object, void* expected);

    static HandleKind kind_of(Handle handle);

private:
    friend class Collection;
    struct Chunk;
    static constexpr size_t kind_count = 6;

    Handle take_slot(HandleKind kind, HandleOwner owner);
    Chunk*& first_with_room(HandleKind kind, HandleOwner owner);
    void note_write(Handle handle);

    // The collector's side, in order. Unless `full`, only the chunks written since the last collection are looked at.
    size_t visit_strong(Marker& marker, bool full);
    void mark_dependents(Marker& marker, bool full);
    void clear_dead(HandleKind kind, const Marker& marker, bool full);
    void forget_writes();

    template <class Visit>
    void for_each_slot(HandleKind kind, bool full, Visit visit);

    std::mutex mutex_;
    std::vector<Chunk*> chunks_;
    std::vector<Chunk*> written_chunks_;
    std::array<std::array<Chunk*, kind_count>, 2> with_room_{};  ///< Lists, by owner and kind.
};

}  // namespace kiln::gc
