#include "gc/heap.hpp"

#include <algorithm>

#include "gc/collection.hpp"
#include "gc/heap_state.hpp"
#include "gc/mutator.hpp"

namespace kiln::gc {
namespace {

/// Under stress, so that old objects die too.
constexpr uint64_t collections_per_stress_full = 8;

/// Enough that a program which asks for collections often does not fault its nursery in each time.
constexpr size_t bytes_kept_on_request = size_t{2} << 20;

uint64_t allocated_bytes(const HeapState& heap) {
    uint64_t total = heap.orphaned_bytes;
    for (const Mutator* mutator : heap.mutators) total += mutator->published_bytes();
    return total;
}

uint64_t collection_count(const HeapState& heap) { return heap.statistics.young.count + heap.statistics.full.count; }

bool should_be_full(const HeapState& heap, CollectionKind kind) {
    if (kind != CollectionKind::automatic) return kind == CollectionKind::full;
    if (heap.options.stress_interval != 0 && collection_count(heap) % collections_per_stress_full == 0) return true;
    return heap.policy.full_collection_due();
}

void record(HeapState& heap, const CollectionResult& result, uint64_t nanoseconds) {
    Statistics::Pauses& pauses = result.full ? heap.statistics.full : heap.statistics.young;
    ++pauses.count;
    pauses.total_nanoseconds += nanoseconds;
    pauses.longest_nanoseconds = std::max(pauses.longest_nanoseconds, nanoseconds);
    (result.full ? heap.statistics.last_full : heap.statistics.last_young) = {
        collection_count(heap), nanoseconds, result.marked_bytes, heap.policy.old_bytes(), result.used_bytes};
    heap.allocated_bytes_at_collection = allocated_bytes(heap);
}

CollectionResult collect_stopped_world(HeapState& heap, CollectionKind kind, uint64_t start) {
    struct Resume {
        Embedder& embedder;
        ~Resume() { embedder.resume_world(); }
    } resume{heap.embedder};

    std::lock_guard lock(heap.mutex);
    if (heap.marks_are_lost) return {};
    CollectionResult result;
    try {
        result = Collection(heap, should_be_full(heap, kind)).run();
    } catch (const std::bad_alloc&) {
        heap.marks_are_lost = true;
        heap.space.forget_holes();
        throw;
    }
    result.limit = heap.space.limit();
    result.started_at = start;
    result.ended_at = monotonic_now();
    heap.policy.note_collection(result);
    if (result.full) {
        bool requested = kind == CollectionKind::full;
        heap.space.release_free_blocks(requested ? bytes_kept_on_request : heap.policy.reserve_bytes());
    }
    record(heap, result, monotonic_now() - start);
    return result;
}

}  // namespace

void HeapState::collect(CollectionKind kind) {
    uint64_t start = monotonic_now();
    for (; !embedder.stop_world(); start = monotonic_now()) {
        if (kind == CollectionKind::automatic) return;
    }
    if (collect_stopped_world(*this, kind, start).queued_finalizers != 0) embedder.finalizers_ready();
}

Heap::Heap(Embedder& embedder, HeapOptions options)
    : state_(std::make_unique<HeapState>(embedder, options)), cards_(state_->space.cards()) {}

Heap::~Heap() = default;

HandleTable& Heap::handles() { return state_->handles; }

FinalizationQueue& Heap::finalization() { return state_->finalization; }

void Heap::add_roots(void** slots, size_t count) {
    std::lock_guard lock(state_->mutex);
    auto& ranges = state_->root_slots;
    if (!ranges.empty() && ranges.back().data() + ranges.back().size() == slots) {
        ranges.back() = {ranges.back().data(), ranges.back().size() + count};
    } else {
        ranges.emplace_back(slots, count);
    }
}

void Heap::collect(CollectionKind kind) { state_->collect(kind); }

bool Heap::step(uint64_t) {
    collect(CollectionKind::automatic);
    return false;
}

void Heap::pin(const void*) {}

int32_t Heap::identity_hash(const void* object) {
    return static_cast<int32_t>(hash_mix(reinterpret_cast<uintptr_t>(object), 0) >> 34) | 1;
}

void Heap::add_pressure(size_t bytes) {
    std::unique_lock lock(state_->mutex);
    if (!state_->policy.add_pressure(bytes)) return;
    lock.unlock();
    collect(CollectionKind::full);
}

void Heap::remove_pressure(size_t bytes) {
    std::lock_guard lock(state_->mutex);
    state_->policy.remove_pressure(bytes);
}

bool Heap::postpone_collection(size_t bytes) {
    std::lock_guard lock(state_->mutex);
    if (bytes > state_->space.limit() - state_->space.used_bytes()) return false;
    // The budget is spent in blocks, of which an object may leave half unused.
    state_->policy.postpone(2 * bytes);
    return true;
}

bool Heap::contains(const void* address) const { return state_->space.reserves(address); }

bool Heap::is_old(const void* object) const { return !state_->space.is_unmarked(object); }

Statistics Heap::statistics() const {
    std::lock_guard lock(state_->mutex);
    Statistics result = state_->statistics;
    result.allocated_bytes = allocated_bytes(*state_);
    result.object_bytes = state_->policy.old_bytes() + (result.allocated_bytes - state_->allocated_bytes_at_collection);
    result.committed_bytes = state_->space.written_bytes();
    result.nursery_bytes = state_->policy.nursery_bytes();
    result.limit = state_->space.limit();
    result.age_nanoseconds = monotonic_now() - state_->created_at;
    return result;
}

}  // namespace kiln::gc
