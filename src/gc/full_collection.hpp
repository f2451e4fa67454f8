#pragma once

#include <exception>
#include <memory>
#include <optional>

#include "gc/evacuation.hpp"
#include "gc/helper_threads.hpp"
#include "gc/marking.hpp"
#include "gc/marking_stages.hpp"
#include "gc/roots.hpp"

namespace kiln::gc {

struct HeapState;

/// The collection of old objects, which goes through its phases over any number of pauses. Its work is done just after
/// a young collection, except for evacuating, which is a part of one.
class FullCollection {
public:
    enum class Phase : uint8_t { idle, marking, sweeping, remembering, evacuating, releasing };
    enum class Moves : uint8_t { none, sparse, compacting, all };

    struct Progress {
        bool finished_marking = false;
        size_t queued_finalizers = 0;
        std::exception_ptr error;
    };

    FullCollection(HeapState& heap, Space& space, HelperThreads& helpers, HandleTable& handles,
                   FinalizationQueue& finalization)
        : heap_(heap), space_(space), helpers_(helpers), evacuation_(space, handles, finalization) {}

    Phase phase() const { return phase_; }
    /// Null in other phases.
    Marking* marking() const { return marking_.get(); }
    Evacuation& evacuation() { return evacuation_; }

    /// Stops marking and evacuating. There may still be blocks to sweep. Returns how many finalizers it has queued.
    size_t abandon(const Roots& roots);

    /// Finishes any sweeping, and starts to mark. No marking may be under way.
    void start(const Roots& roots, Moves moves);

    /// Ends a young collection: takes note of the handles and finalizable objects that it has seen.
    void note_new_roots();

    /// Goes on until the slice is over, or there are blocks to evacuate. Keeps `kept_bytes` of free memory, or else
    /// what the policy wants.
    Progress advance(const Roots& roots, const Slice& slice, std::optional<size_t> kept_bytes = {});

private:
    void begin_sweeping();
    bool sweep(const Slice& slice);

    HeapState& heap_;
    Space& space_;
    HelperThreads& helpers_;
    Phase phase_ = Phase::idle;
    Evacuation evacuation_;
    std::unique_ptr<Marking> marking_;
    std::unique_ptr<MarkingStages> stages_;
    size_t next_block_ = 0;  ///< Sweeping goes down from just below it, and releasing goes up.
};

}  // namespace kiln::gc
