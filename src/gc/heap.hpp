#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "gc/allocation_buffer.hpp"
#include "gc/card_table.hpp"

namespace kiln::gc {

class Embedder;
class FinalizationQueue;
class HandleTable;
struct HeapState;

struct HeapOptions {
    size_t limit = 0;  ///< Allocation fails rather than use more bytes than this; 0 for no limit.
    /// If not 0: collect at every nth allocation of each thread, verify the heap each time, and overwrite dead objects.
    /// A fault throws `InternalError`.
    uint32_t stress_interval = 0;
};

enum class CollectionKind : uint8_t {
    automatic,  ///< Young, unless a full one is due. Dropped if another thread collects first.
    young,
    full,  ///< Also returns all spare memory to the system.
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

/// A generational, non-moving, garbage-collected heap. Threads allocate through a `Mutator` each. Thread-safe.
class Heap {
public:
    explicit Heap(Embedder& embedder, HeapOptions options = {});
    /// Every mutator must be gone. Runs no finalizers.
    ~Heap();

    const CardTable& cards() const { return cards_; }
    HandleTable& handles();
    FinalizationQueue& finalization();

    /// Makes slots outside the heap, such as statics, into roots for as long as the heap lasts. They need no barrier.
    void add_roots(void** slots, size_t count);

    /// Only for a thread that collections wait for, and a safepoint for it.
    void collect(CollectionKind kind);

    /// Accounts for memory outside the heap that objects own. Adding may collect.
    void add_pressure(size_t bytes);
    void remove_pressure(size_t bytes);

    /// Lets `bytes` be allocated before the next automatic collection; 0 takes that back. False if they would not fit.
    bool postpone_collection(size_t bytes);

    bool contains(const void* address) const;

    /// Whether the object has survived a collection, or is outside the heap.
    bool is_old(const void* object) const;

    Statistics statistics() const;

private:
    friend class Mutator;

    std::unique_ptr<HeapState> state_;
    CardTable cards_;
};

}  // namespace kiln::gc
