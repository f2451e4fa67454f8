#include "gc/full_collection.hpp"

#include "gc/heap_state.hpp"

namespace kiln::gc {
namespace {

/// Between two looks at the clock.
constexpr size_t blocks_swept_at_once = 16;

/// However short the aim is, the pass before an evacuation gets somewhere.
constexpr size_t least_remembered_bytes = size_t{32} << 10;

}  // namespace

size_t FullCollection::abandon(const Roots& roots) {
    evacuation_.abandon();
    if (phase_ != Phase::marking) return 0;
    stages_->abandon(roots);
    const size_t queued_finalizers = stages_->take_queued_finalizers();
    heap_.policy.note_marking_abandoned();
    begin_sweeping();  // which clears the marks made so far
    return queued_finalizers;
}

void FullCollection::start(const Roots& roots, Moves moves) {
    evacuation_.abandon();
    if (phase_ == Phase::sweeping) sweep({});
    phase_ = Phase::idle;
    auto marking = std::make_unique<Marking>(space_, heap_.embedder, evacuation_, helpers_);
    stages_ = std::make_unique<MarkingStages>(heap_, *marking);
    marking_ = std::move(marking);
    phase_ = Phase::marking;
    heap_.policy.note_marking_started(roots.bytes(), heap_.handles.bytes(true) + heap_.finalization.bytes());

    if (moves == Moves::sparse) evacuation_.choose_sparse(heap_.policy.old_bytes());
    if (moves == Moves::compacting || moves == Moves::all) evacuation_.choose_all(moves == Moves::all);

    for (char* object : roots.conservative().objects()) marking_->shade(object);
    roots.for_each_slot([&](void** slot) { marking_->visit(slot); });
}

void FullCollection::note_new_roots() {
    if (phase_ == Phase::marking) heap_.handles.report_writes(*marking_);
    if (phase_ == Phase::remembering || phase_ == Phase::evacuating) evacuation_.remember_stored_handles();
    if (phase_ == Phase::evacuating) evacuation_.remember_roots({});
}

FullCollection::Progress FullCollection::advance(const Roots& roots, const Slice& slice,
                                                 std::optional<size_t> kept_bytes) {
    Progress progress;
    Slice rest = slice;
    if (phase_ == Phase::marking) {
        marking_->begin(slice);
        const uint64_t start = thread_cpu_nanoseconds();
        const size_t before = marking_->work_bytes();
        progress.finished_marking = stages_->advance(roots);
        progress.queued_finalizers = stages_->take_queued_finalizers();
        heap_.policy.note_slice(marking_->work_bytes() - before, thread_cpu_nanoseconds() - start);
        if (marking_->failed()) {
            progress.queued_finalizers += abandon(roots);
            progress.error = std::make_exception_ptr(std::bad_alloc());
        }
        if (!progress.finished_marking) return progress;
        progress.error = report_survivors(heap_.embedder, *marking_, true);
        heap_.policy.note_marking_finished(marking_->marked_bytes(), marking_->traced_bytes(), marking_->root_bytes());
        space_.adopt_traced();
        begin_sweeping();
        rest.quota = heap_.policy.plan_slice(slice.deadline, false).quota;
    }
    if (phase_ == Phase::sweeping) {
        if (!sweep(rest)) return progress;
        phase_ = Phase::remembering;
    }
    if (phase_ == Phase::remembering) {
        heap_.policy.note_sweeping_finished(space_.used_bytes());
        if (!evacuation_.remember_roots({.deadline = slice.deadline, .quota = least_remembered_bytes})) return progress;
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

void FullCollection::begin_sweeping() {
    stages_.reset();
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
