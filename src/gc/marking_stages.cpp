#include "gc/marking_stages.hpp"

#include <utility>

#include "gc/heap_state.hpp"

namespace kiln::gc {
namespace {

using List = FinalizationQueue::List;

/// A slice that has found what is reachable does this much more, so that few programs meet a condemned handle.
constexpr size_t bytes_to_finish = size_t{64} << 10;

/// A program that keeps taking dead objects out of weak handles could spoil every pass over the dependent ones that
/// takes more than a slice. So after this many, the rest are made in one.
constexpr size_t most_sliced_dependent_passes = 12;

}  // namespace

MarkingStages::MarkingStages(HeapState& heap, Marking& marking) : heap_(heap), marking_(marking) {}

bool MarkingStages::advance(const Roots& roots) {
    while (finish_stage(roots)) {
        stage_ = static_cast<Stage>(static_cast<uint8_t>(stage_) + 1);
        position_ = 0;
        if (stage_ == Stage::done) return true;
        if (stage_ > Stage::reachable && marking_.slice().ends_with_stage) break;
    }
    return false;
}

bool MarkingStages::finish_stage(const Roots& roots) {
    HandleTable& handles = heap_.handles;
    FinalizationQueue& finalization = heap_.finalization;
    switch (stage_) {
    case Stage::strong_handles: return mark_handles(HandleKind::strong);
    case Stage::pinned_handles: return mark_handles(HandleKind::pinned);
    case Stage::ready:
    case Stage::dead: return mark_ready(List::ready);
    case Stage::ready_critical:
    case Stage::dead_critical: return mark_ready(List::ready_critical);
    case Stage::reachable:
        if (!mark_implied()) return false;
        handles.condemn(HandleKind::weak);
        finalization.begin_search();
        marking_.extend(bytes_to_finish);
        return true;
    case Stage::clearing_weak: return clear_handles(HandleKind::weak);
    case Stage::finding_dead:
        return pass(false, [&] { return finalization.search_some(marking_, heap_.embedder, roots.conservative()); });
    case Stage::kept_by_dead:
        if (!mark_implied()) return false;
        handles.condemn(HandleKind::weak_long);
        handles.condemn(HandleKind::dependent);
        queued_finalizers_ += finalization.release_held();
        return true;
    case Stage::clearing_long_weak: return clear_handles(HandleKind::weak_long);
    case Stage::clearing_dependent: return clear_handles(HandleKind::dependent);
    case Stage::neighbours:
        for (char* object : roots.conservative().objects()) marking_.shade(object);
        for (char* object : roots.conservative().neighbours()) marking_.shade(object);
        do {
            if (!marking_.drain()) return false;
        } while (heap_.embedder.mark_implied(marking_));
        handles.clear_dead(HandleKind::keeper, marking_, true);  // last, since a neighbour needs its type
        handles.end_clearing();
        return true;
    case Stage::done: break;
    }
    return true;
}

void MarkingStages::abandon(const Roots& roots) {
    marking_.begin({});
    const bool is_verdict = stage_ == Stage::clearing_weak || stage_ == Stage::finding_dead;
    for (HandleKind kind : {HandleKind::weak, HandleKind::weak_long, HandleKind::dependent}) {
        position_ = 0;
        if (heap_.handles.is_clearing()) clear_handles(kind);
    }
    // Those that are found keep alive what they refer to, so the rest must be found with them.
    stage_ = Stage::finding_dead;
    if (is_verdict) finish_stage(roots);
    queued_finalizers_ += heap_.finalization.release_held();
    heap_.handles.end_clearing();
}

size_t MarkingStages::take_queued_finalizers() { return std::exchange(queued_finalizers_, 0); }

/// Calls `part` until it returns no more bytes. False if the slice ends first.
template <class Part>
bool MarkingStages::pass(bool drains, Part part) {
    for (;;) {
        if (drains && !marking_.drain()) return false;
        const size_t bytes = part();
        if (bytes == 0) return true;
        if (!marking_.note_roots(bytes)) return false;
    }
}

bool MarkingStages::mark_handles(HandleKind kind) {
    return pass(true,
                [&] { return heap_.handles.visit_some(kind, position_, [&](Handle slot) { marking_.visit(slot); }); });
}

bool MarkingStages::mark_ready(List list) {
    return pass(true, [&] {
        return heap_.finalization.visit_some(list, position_, [&](void** slot, size_t) { marking_.visit(slot); });
    });
}

bool MarkingStages::clear_handles(HandleKind kind) {
    return pass(false, [&] { return heap_.handles.clear_some(kind, position_); });
}

bool MarkingStages::mark_dependents() {
    for (;; ++dependent_pass_, is_in_dependent_pass_ = false) {
        if (!is_in_dependent_pass_) {
            if (!marking_.drain()) return false;
            if (marked_before_dependent_pass_ == marking_.marked_bytes()) return true;
            marked_before_dependent_pass_ = marking_.marked_bytes();
            is_in_dependent_pass_ = true;
            position_ = 0;
        }
        if (dependent_pass_ >= most_sliced_dependent_passes) marking_.extend(2 * heap_.handles.bytes(true));
        if (!pass(true, [&] { return heap_.handles.mark_some_dependents(dependent_pass_, position_, marking_); }))
            return false;
    }
}

/// Marks all that follows from what is marked.
bool MarkingStages::mark_implied() {
    do {
        if (!mark_dependents()) return false;
    } while (heap_.embedder.mark_implied(marking_));
    return true;
}

}  // namespace kiln::gc
