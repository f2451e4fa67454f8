#include "gc/full_collection.hpp"

#include "gc/heap_state.hpp"

namespace kiln::gc {
namespace {

/// Between two looks at the clock.
constexpr size_t blocks_swept_at_once = 16;

/// A slice that has passed over the weak handles traces this much more, so that the next need not do so again.
constexpr size_t bytes_traced_to_finish = size_t{128} << 10;

}  // namespace

void FullCollection::abandon() {
    evacuation_.abandon();
    if (phase_ != Phase::marking) return;
    heap_.policy.note_marking_abandoned();
    begin_sweeping();  // which clears the marks made so far
}

void FullCollection::start(const Roots& roots, Moves moves) {
    abandon();
    if (phase_ == Phase::sweeping) sweep({});
    phase_ = Phase::idle;
    marking_ = std::make_unique<Marking>(space_, heap_.embedder, evacuation_, helpers_);
    phase_ = Phase::marking;
    heap_.policy.note_marking_started(roots.bytes() + heap_.handles.bytes(true));

    if (moves == Moves::sparse) evacuation_.choose_sparse(heap_.policy.old_bytes());
    if (moves == Moves::compacting || moves == Moves::all) evacuation_.choose_all(moves == Moves::all);

    for (char* object : roots.conservative().objects()) marking_->shade(object);
    roots.for_each_slot([&](void** slot) { marking_->visit(slot); });
    strong_position_ = pinned_position_ = 0;
    heap_.finalization.visit_ready(*marking_);
}

FullCollection::Progress FullCollection::advance(const Roots& roots, const Slice& slice,
                                                 std::optional<size_t> kept_bytes) {
    Progress progress;
    Slice rest = slice;
    if (phase_ == Phase::marking) {
        marking_->begin(slice);
        const uint64_t start = thread_cpu_nanoseconds();
        const size_t before = marking_->traced_bytes();
        progress.finished_marking = mark(roots, progress);
        heap_.policy.note_slice(marking_->traced_bytes() - before, thread_cpu_nanoseconds() - start);
        if (marking_->failed()) {
            abandon();
            progress.error = std::make_exception_ptr(std::bad_alloc());
        }
        if (!progress.finished_marking) return progress;
        heap_.policy.note_marking_finished(marking_->marked_bytes(), marking_->traced_bytes());
        space_.adopt_traced();
        begin_sweeping();
        rest.quota = heap_.policy.plan_slice(slice.deadline, false).quota;
    }
    if (phase_ == Phase::sweeping) {
        if (!sweep(rest)) return progress;
        phase_ = Phase::evacuating;
    }
    if (phase_ == Phase::evacuating) {
        heap_.policy.note_sweeping_finished(space_.used_bytes());
        if (evacuation_.has_candidates()) return progress;
        next_block_ = space_.skip_free(kept_bytes.value_or(heap_.policy.reserve_bytes()));
        if (kept_bytes) helpers_.cancel_touching();
        phase_ = Phase::releasing;
    }
    if (phase_ == Phase::releasing) {
        do next_block_ = space_.release_some(next_block_);
        while (next_block_ < space_.block_count() && monotonic_now() < slice.deadline);
        if (next_block_ >= space_.block_count()) phase_ = Phase::idle;
    }
    return progress;
}

/// These can take several slices, since a young collection reports each handle that is written meanwhile.
bool FullCollection::mark_handles(HandleKind kind, size_t& position) {
    while (const size_t bytes = heap_.handles.visit_some(kind, position, *marking_)) {
        if (!marking_->note_roots(bytes) || !marking_->drain()) return false;
    }
    return true;
}

/// Whenever the time runs out, the next slice starts from the top. That is safe, because each step acts only on objects
/// that a complete marking did not reach.
bool FullCollection::mark(const Roots& roots, Progress& progress) {
    Marking& marking = *marking_;
    HandleTable& handles = heap_.handles;
    const auto trace_implied = [&] {
        do {
            if (!marking.drain() || !handles.trace_dependents(marking, true)) return false;
        } while (heap_.embedder.mark_implied(marking));
        return true;
    };
    if (!mark_handles(HandleKind::strong, strong_position_) || !mark_handles(HandleKind::pinned, pinned_position_)) {
        return false;
    }
    if (!trace_implied()) return false;
    handles.clear_dead(HandleKind::weak, marking, true);
    progress.queued_finalizers = heap_.finalization.queue_dead(marking, heap_.embedder, true);
    marking.extend(bytes_traced_to_finish);
    if (!marking.drain()) return false;
    if (progress.queued_finalizers != 0 && !trace_implied()) return false;
    handles.clear_dead(HandleKind::weak_long, marking, true);
    handles.clear_dead(HandleKind::dependent, marking, true);
    for (char* object : roots.conservative().neighbours()) marking.shade(object);
    do {
        if (!marking.drain()) return false;
    } while (heap_.embedder.mark_implied(marking));
    handles.clear_dead(HandleKind::keeper, marking, true);  // last, since a neighbour needs its type
    progress.error = report_survivors(heap_.embedder, marking, true);
    return true;
}

void FullCollection::begin_sweeping() {
    marking_.reset();
    phase_ = Phase::sweeping;
    next_block_ = space_.block_count();
}

/// Downwards, so that the lowest blocks are reused first and the top of the heap can empty.
bool FullCollection::sweep(const Slice& slice) {
    for (size_t count = 1; next_block_ != 0; ++count) {
        space_.sweep(--next_block_);
        if (count % blocks_swept_at_once == 0 && slice.is_over(count << block_shift)) break;
    }
    return next_block_ == 0;
}

}  // namespace kiln::gc
