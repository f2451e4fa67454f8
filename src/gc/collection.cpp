#include "gc/collection.hpp"

#include "gc/mutator.hpp"
#include "gc/verify.hpp"

namespace kiln::gc {
namespace {

/// Stopping a thread, and the blocks that it leaves half used, cost about as much as scanning this many bytes.
constexpr size_t root_bytes_per_thread = size_t{32} << 10;

}  // namespace

Collection::Collection(HeapState& heap, bool full)
    : heap_(heap), full_(full), marker_(heap.space), conservative_(heap.space), result_{.full = full} {}

CollectionResult Collection::run() {
    bool stress = heap_.options.stress_interval != 0;
    if (stress) verify_barriers(heap_.space);

    find_roots();
    if (full_) heap_.space.clear_marks();
    mark_reachable();
    heap_.handles.clear_dead(HandleKind::weak, marker_, full_);
    mark_finalizable();
    heap_.handles.clear_dead(HandleKind::weak_long, marker_, full_);
    heap_.handles.clear_dead(HandleKind::dependent, marker_, full_);
    heap_.handles.forget_writes();
    mark_all(conservative_.neighbours());
    heap_.embedder.drop_dead(*this);
    heap_.space.sweep(full_, stress);

    if (stress) verify_marks(heap_.space);
    result_.marked_bytes = marker_.marked_bytes();
    result_.traced_bytes = marker_.traced_bytes();
    result_.used_bytes = heap_.space.used_bytes();
    return result_;
}

void Collection::scan_conservatively(const void* start, const void* end) {
    result_.root_bytes += static_cast<const char*>(end) - static_cast<const char*>(start);
    conservative_.scan(start, end);
}

void Collection::scan_slots(void** slots, size_t count) { embedder_slots_.emplace_back(slots, count); }

/// Resolving conservative roots needs the mark bits as the last collection left them, so this marks nothing.
void Collection::find_roots() {
    heap_.embedder.scan_roots(*this);
    for (Mutator* mutator : heap_.mutators) {
        mutator->retire();
        conservative_.resolve(mutator->runs_);
        mutator->runs_.clear();
        result_.root_bytes += root_bytes_per_thread;
    }
    conservative_.resolve(heap_.orphaned_runs);
    heap_.orphaned_runs.clear();
}

void Collection::mark_reachable() {
    heap_.space.take_dirty_blocks([&](size_t index) {
        if (!full_) result_.root_bytes += marker_.visit_dirty_cards(index) << CardTable::card_shift;
    });
    auto visit_slots = [&](std::span<void* const> slots) {
        for (void* reference : slots) marker_.visit(reference);
        result_.root_bytes += slots.size_bytes();
    };
    for (auto slots : heap_.root_slots) visit_slots(slots);
    for (auto slots : embedder_slots_) visit_slots(slots);
    result_.root_bytes += heap_.handles.visit_strong(marker_, full_) * sizeof(void*);
    if (full_) heap_.finalization.visit_ready(marker_);
    mark_all(conservative_.objects());
    heap_.handles.mark_dependents(marker_, full_);
}

void Collection::mark_finalizable() {
    result_.queued_finalizers = heap_.finalization.queue_dead(marker_, heap_.embedder, full_);
    if (result_.queued_finalizers == 0) return;
    marker_.drain();
    heap_.handles.mark_dependents(marker_, full_);
}

void Collection::mark_all(const std::vector<char*>& objects) {
    for (char* object : objects) marker_.visit(object);
    marker_.drain();
}

}  // namespace kiln::gc
