#pragma once

#include <cstddef>
#include <cstdint>

#include "gc/finalization.hpp"
#include "gc/handles.hpp"
#include "gc/marking.hpp"
#include "gc/roots.hpp"

namespace kiln::gc {

struct HeapState;

/// Takes a marking through handles and finalizers, in the order that gives them their meaning. Any stage can take
/// several slices, since young collections report what the program writes meanwhile. Only the verdicts are made at one
/// instant: first on what is reachable, and then on what finalizers keep.
class MarkingStages {
public:
    MarkingStages(HeapState& heap, Marking& marking);

    /// Goes on until the marking's slice is over. Returns whether all is marked.
    bool advance(const Roots& roots);

    /// Carries out any verdict that the program may have seen a part of.
    void abandon(const Roots& roots);

    /// How many objects have become ready for finalization since the last call.
    size_t take_queued_finalizers();

private:
    enum class Stage : uint8_t {
        strong_handles,
        pinned_handles,
        ready,
        ready_critical,
        reachable,
        clearing_weak,
        finding_dead,
        dead,
        dead_critical,
        kept_by_dead,
        clearing_long_weak,
        clearing_dependent,
        neighbours,
        done,
    };

    bool finish_stage(const Roots& roots);
    template <class Part>
    bool pass(bool drains, Part part);
    bool mark_handles(HandleKind kind);
    bool mark_ready(FinalizationQueue::List list);
    bool clear_handles(HandleKind kind);
    bool mark_dependents();
    bool mark_implied();

    HeapState& heap_;
    Marking& marking_;
    Stage stage_ = Stage::strong_handles;
    size_t position_ = 0;  ///< In the pass under way.
    size_t queued_finalizers_ = 0;

    // Passes over the dependent handles are repeated until one marks nothing.
    size_t dependent_pass_ = 0;
    bool is_in_dependent_pass_ = false;
    size_t marked_before_dependent_pass_ = SIZE_MAX;
};

}  // namespace kiln::gc
