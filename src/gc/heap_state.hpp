#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "gc/embedder.hpp"
#include "gc/finalization.hpp"
#include "gc/full_collection.hpp"
#include "gc/handles.hpp"
#include "gc/heap.hpp"
#include "gc/policy.hpp"
#include "gc/space.hpp"
#include "os/thread.hpp"

namespace kiln::gc {

class Allocator;

enum class Effort : uint8_t {
    paced,  ///< Young, with a slice of a full collection if one is due or under way.
    young,
    whole,       ///< A full collection from start to end.
    compacting,  ///< The same, and moves all that would make room.
};

struct PauseRequest {
    Pause::Cause cause = Pause::Cause::allocation;
    Effort effort = Effort::paced;
    Deadline deadline = no_deadline;  ///< For a step.
};

/// The inside of a `Heap`, shared by the parts of the collector.
struct HeapState {
    HeapState(Embedder& owner, HeapOptions heap_options)
        : embedder(owner),
          options(heap_options),
          space(options.limit, options.account, options.stress_interval != 0),
          policy(options),
          handles(space, options.account, [this] { pause({}); }),
          finalization(space),
          full(*this, space, helpers, handles, finalization) {}

    /// A paced pause is dropped if another thread collects first.
    void pause(const PauseRequest& request);

    uint64_t allocated_bytes() const;

    /// Grows with the work that stress has done, so that a long program ends. For a thread that collections wait for.
    uint64_t stress_interval() const {
        const uint64_t turns = stressed_bytes >> 28;
        return options.stress_interval * (1 + turns * turns);
    }

    Embedder& embedder;
    const HeapOptions options;
    const uint64_t created_at = monotonic_now();
    std::atomic<uint64_t> pause_count = 0;

    /// Guards the members below, except `handles` and `finalization`. Never held at a safepoint, and held throughout a
    /// pause.
    std::mutex mutex;
    Space space;
    Policy policy;
    HelperThreads helpers;
    HandleTable handles;
    FinalizationQueue finalization;
    FullCollection full;
    std::vector<Allocator*> allocators;
    std::vector<Range> orphaned_runs;  ///< Allocated by threads that have gone since the last collection.
    std::vector<std::span<void*>> root_slots;
    std::unique_ptr<char*[]> scavenger_stack;
    size_t scavenger_stack_length = 0;
    uint64_t orphaned_bytes = 0;  ///< All that departed threads ever allocated.
    uint64_t allocated_bytes_at_collection = 0;
    uint64_t stressed_bytes = 0;  ///< The sum of the heap's sizes in all pauses.
    Statistics statistics;
};

/// Resumes a stopped world at the end of its scope.
struct StoppedWorld {
    ~StoppedWorld() { embedder.resume_world(); }

    Embedder& embedder;
};

}  // namespace kiln::gc
