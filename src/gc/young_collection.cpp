#include "gc/young_collection.hpp"

#include "gc/allocator.hpp"
#include "gc/heap_state.hpp"
#include "gc/scavenger.hpp"

namespace kiln::gc {
namespace {

/// A longer stack is not kept for the next collection. Only the part that is used takes memory.
constexpr size_t longest_kept_stack = size_t{4} << 20;

char** reserve_stack(HeapState& heap, size_t length) {
    if (length > heap.scavenger_stack_length) {
        heap.scavenger_stack = std::make_unique_for_overwrite<char*[]>(std::bit_ceil(length));
        heap.scavenger_stack_length = std::bit_ceil(length);
    }
    return heap.scavenger_stack.get();
}

void release_stack(HeapState& heap) {
    if (heap.scavenger_stack_length <= longest_kept_stack) return;
    heap.scavenger_stack.reset();
    heap.scavenger_stack_length = 0;
}

Scavenger::Plan plan_moves(HeapState& heap, const Roots& roots, const Evacuation::Batch& batch) {
    const bool moves_all = batch.count != 0 || heap.options.stress_interval != 0;
    size_t most_bytes = moves_all ? SIZE_MAX : heap.policy.most_moved_bytes();
    return {.most_moved_bytes = heap.options.moves ? most_bytes : 0,
            .use = moves_all ? Space::Use::compacting : Space::Use::filling,
            .neighbours = roots.conservative().neighbours(),
            .stack = reserve_stack(heap, roots.most_young_objects() + batch.most_objects + Scavenger::extra_stack + 1)};
}

}  // namespace

YoungResult collect_young(HeapState& heap, const Roots& roots, const YoungPlan& plan) {
    Evacuation& evacuation = heap.full.evacuation();
    HandleTable& handles = heap.handles;
    const Evacuation::Batch batch =
        plan.evacuated_bytes != 0 ? evacuation.plan(plan.evacuated_bytes) : Evacuation::Batch{};
    Scavenger scavenger(heap, plan_moves(heap, roots, batch));

    YoungResult result{.evacuated_bytes = evacuation.make_young(batch),
                       .root_bytes = roots.bytes() + handles.bytes(false),
                       .fixed_bytes = roots.bytes()};
    const auto end_runs = [&](std::vector<Range>& runs) {
        if (plan.promotes_all) scavenger.promote_all(runs);
        runs.clear();
    };
    for (Allocator* allocator : heap.allocators) end_runs(allocator->runs());
    end_runs(heap.orphaned_runs);

    // A stale stack word must not bring back an object whose short weak handles have been cleared.
    const bool skips_old = handles.is_sealed();
    for (char* object : roots.conservative().objects()) {
        if (!skips_old || heap.space.is_young(object)) scavenger.pin(object);
    }
    handles.for_each(HandleKind::pinned, false, [&](Handle handle) { scavenger.pin(static_cast<char*>(*handle)); });

    scavenger.visit_dirty_cards(true);
    if (batch.count != 0) {
        evacuation.dirty_cards(batch);
        scavenger.visit_dirty_cards(false);
        heap.finalization.visit_ready(scavenger, batch.finalizable);
    }
    roots.for_each_slot([&](void** slot) { scavenger.visit(slot); });
    handles.for_each(HandleKind::strong, false, [&](Handle handle) { scavenger.visit(handle); });
    handles.for_each(HandleKind::keeper, false, [&](Handle handle) { scavenger.visit_if_young(handle); });
    if (plan.defers_finalization) heap.finalization.visit_young(scavenger);
    scavenger.drain();
    handles.trace_dependents(scavenger);

    handles.clear_dead(HandleKind::weak, scavenger, false);
    result.queued_finalizers = heap.finalization.queue_dead(scavenger, heap.embedder, batch.finalizable);
    if (result.queued_finalizers != 0) handles.trace_dependents(scavenger);
    handles.clear_dead(HandleKind::weak_long, scavenger, false);
    handles.clear_dead(HandleKind::dependent, scavenger, false);
    heap.full.note_new_roots();
    handles.forget_writes();
    for (void* object : roots.conservative().neighbours()) scavenger.visit_if_young(&object);

    result.embedder_error = report_survivors(heap.embedder, scavenger, false);
    heap.space.sweep_young();
    release_stack(heap);

    result.promoted_bytes = scavenger.promoted_bytes();
    result.traced_bytes = scavenger.traced_bytes();
    result.moved_bytes = scavenger.moved_bytes();
    result.root_bytes += scavenger.card_bytes();
    return result;
}

}  // namespace kiln::gc
