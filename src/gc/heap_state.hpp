#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "gc/embedder.hpp"
#include "gc/finalization.hpp"
#include "gc/handles.hpp"
#include "gc/heap.hpp"
#include "gc/policy.hpp"
#include "gc/space.hpp"
#include "os/thread.hpp"

namespace kiln::gc {

class Mutator;

/// The inside of a `Heap`, shared by the parts of the collector.
struct HeapState {
    HeapState(Embedder& owner, HeapOptions heap_options)
        : embedder(owner), options(heap_options), space(options.limit), policy(options.limit), finalization(space) {}

    void collect(CollectionKind kind);

    Embedder& embedder;
    const HeapOptions options;
    const uint64_t created_at = monotonic_now();

    /// Guards the members below, except `handles` and `finalization`. Never held at a safepoint, and held throughout a
    /// collection.
    std::mutex mutex;
    Space space;
    Policy policy;
    std::vector<Mutator*> mutators;
    std::vector<Range> orphaned_runs;  ///< Allocated by mutators that have gone since the last collection.
    std::vector<std::span<void*>> root_slots;
    uint64_t orphaned_bytes = 0;  ///< All that departed mutators ever allocated.
    uint64_t allocated_bytes_at_collection = 0;
    Statistics statistics;
    bool marks_are_lost = false;  ///< A collection failed halfway, so there can be no other.

    HandleTable handles;
    FinalizationQueue finalization;
};

}  // namespace kiln::gc
