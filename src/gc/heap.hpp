#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "gc/allocation_buffer.hpp"
#include "gc/card_table.hpp"

namespace kiln {
class MemoryAccount;
}

namespace kiln::gc {

class Embedder;
class FinalizationQueue;
class HandleTable;
struct HeapState;

struct HeapOptions {
    size_t limit = 0;  ///< Allocation fails rather than use more bytes than this; 0 for no limit.
    /// If not 0: pause at every nth allocation of each thread, move all that can move, mark in slices of random sizes,
    /// verify the heap each time, and overwrite dead objects. A fault throws `InternalError`.
    uint32_t stress_interval = 0;
    /// The aim for a pause that the heap starts by itself. With 0 there is none, and old objects are marked at once.
    uint64_t max_pause_nanoseconds = 2'000'000;
    MemoryAccount* account = nullptr;  ///< Pays for blocks in use, handles and hashes. Must outlive the heap.
    bool moves = true;                 ///< If false, every object stays where it was allocated.
};

enum class CollectionKind : uint8_t {
    automatic,  ///< Young, with a slice of a full one if that is due. Dropped if another thread collects first.
    young,
    full,  ///< In one pause. Also returns all spare memory to the system.
};

/// One stop of the world. Each collects the young objects, and may do a part of a full collection.
struct Pause {
    enum class Cause : uint8_t { allocation, step, request, memory_limit };

    Cause cause = Cause::allocation;
    bool worked_on_full = false;  ///< Marked, swept or moved old objects.
    bool finished_full = false;   ///< Found out which old objects are dead.
    uint64_t number = 0;          ///< From 1.
    uint64_t started_at = 0;      ///< By `monotonic_now`.
    uint64_t nanoseconds = 0;
    size_t promoted_bytes = 0;
    size_t moved_bytes = 0;
    size_t old_bytes = 0;   ///< Afterwards.
    size_t used_bytes = 0;  ///< Afterwards, counting the gaps between old objects.
};

/// Why an object is alive.
struct RootPath {
    enum class Root : uint8_t { stack, slot, handle, finalizer_queue };

    struct Link {
        static constexpr size_t through_type = SIZE_MAX;        ///< The next object is the keeper of `type`.
        static constexpr size_t through_handle = SIZE_MAX - 1;  ///< A dependent handle leads to the next object.

        const void* type;
        size_t offset;  ///< Of the reference to the next object; 0 in the last link.
    };

    Root root = Root::stack;
    const void* slot = nullptr;  ///< The root's address, if it is a slot or a handle.
    std::vector<Link> links;     ///< From the object that the root holds to the one that was asked for.
};

struct Statistics {
    struct Pauses {
        uint64_t count = 0;
        uint64_t total_nanoseconds = 0;
        uint64_t longest_nanoseconds = 0;
    };

    struct Last {
        uint64_t number = 0;  ///< Counts all collections, from 1.
        uint64_t pause_nanoseconds = 0;
        size_t marked_bytes = 0;
        size_t old_bytes = 0;   ///< Afterwards.
        size_t used_bytes = 0;  ///< Afterwards, counting the gaps between old objects.
    };

    Pauses young;
    Pauses full;
    Last last_young;
    Last last_full;
    uint64_t allocated_bytes = 0;  ///< Ever. Lags by up to a buffer for each thread: see `Mutator::publish`.
    size_t object_bytes = 0;       ///< Survivors of the last collection, and what has been allocated since.
    size_t committed_bytes = 0;
    size_t nursery_bytes = 0;
    size_t limit = 0;
    uint64_t age_nanoseconds = 0;
};

/// A generational, mostly moving, garbage-collected heap. Threads allocate through a `Mutator` each. Thread-safe.
class Heap {
public:
    explicit Heap(Embedder& embedder, HeapOptions options = {});
    /// Every mutator must be gone. Runs no finalizers.
    ~Heap();

    const CardTable& cards() const { return cards_; }
    HandleTable& handles();
    FinalizationQueue& finalization();

    /// Makes slots outside the heap, such as statics, into roots for as long as the heap lasts. They need no barrier,
    /// and are rewritten when their objects move.
    void add_roots(void** slots, size_t count);

    /// Only for a thread that collections wait for, and a safepoint for it.
    void collect(CollectionKind kind);

    /// Spends up to about this long on work that would otherwise interrupt the program later. Returns whether a full
    /// collection is still under way. Called as `collect` is.
    bool step(uint64_t nanoseconds);

    /// A shortest path from a root to the object in a weak handle; none if it is dead. Called as `collect` is.
    std::optional<RootPath> find_path(void* const* handle);

    /// Keeps an object in place for the rest of its life, which this does not lengthen. For a thread that collections
    /// wait for, but not a safepoint. Ignores null and addresses outside the heap.
    void pin(const void* object);

    /// Positive, well spread, and the same for as long as the object lives. Does not pin it. Called as `pin` is.
    int32_t identity_hash(const void* object);

    /// Accounts for memory outside the heap that objects own. Adding may collect.
    void add_pressure(size_t bytes);
    void remove_pressure(size_t bytes);

    /// Lets `bytes` be allocated before the next automatic collection; 0 takes that back. False if they would not fit.
    bool postpone_collection(size_t bytes);

    /// Gives every free block back to the system, without collecting.
    void release_spare_memory();

    bool contains(const void* address) const;

    /// Whether the object has survived a collection, or is outside the heap.
    bool is_old(const void* object) const;

    Statistics statistics() const;

private:
    friend class Allocator;

    std::unique_ptr<HeapState> state_;
    CardTable cards_;
};

}  // namespace kiln::gc
