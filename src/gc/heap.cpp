#include "gc/heap.hpp"

#include <algorithm>

#include "gc/heap_state.hpp"

namespace kiln::gc {
namespace {

/// A step does not stop the world again for less.
constexpr uint64_t shortest_further_pause = 200'000;

bool is_collecting(const HeapState& heap) { return heap.full.phase() != FullCollection::Phase::idle; }

}  // namespace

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

void Heap::collect(CollectionKind kind) {
    if (kind == CollectionKind::automatic) return state_->pause({});
    state_->pause({Pause::Cause::request, kind == CollectionKind::full ? Effort::whole : Effort::young});
}

bool Heap::step(uint64_t nanoseconds) {
    nanoseconds = std::min(nanoseconds, no_deadline / 2);
    const Deadline deadline = monotonic_now() + nanoseconds - nanoseconds / 8;
    std::unique_lock lock(state_->mutex);
    for (bool due = state_->policy.step_due(nanoseconds, is_collecting(*state_)); due;) {
        lock.unlock();
        state_->pause({.cause = Pause::Cause::step, .deadline = deadline});
        lock.lock();
        due = is_collecting(*state_) && monotonic_now() + shortest_further_pause < deadline;
    }
    return is_collecting(*state_);
}

void Heap::pin(const void* object) {
    if (contains(object)) state_->space.notes().pin(object);
}

int32_t Heap::identity_hash(const void* object) {
    if (!contains(object)) return static_cast<int32_t>(ObjectNotes::make_hash(object, 0));
    return static_cast<int32_t>(
        state_->space.notes().hash(object, state_->pause_count.load(std::memory_order_relaxed)));
}

void Heap::add_pressure(size_t bytes) {
    std::unique_lock lock(state_->mutex);
    const Policy::Urgency urgency = state_->policy.add_pressure(bytes);
    lock.unlock();
    if (urgency == Policy::Urgency::none) return;
    state_->pause({.effort = urgency == Policy::Urgency::overdue ? Effort::whole : Effort::paced});
}

void Heap::remove_pressure(size_t bytes) {
    std::lock_guard lock(state_->mutex);
    state_->policy.remove_pressure(bytes);
}

bool Heap::postpone_collection(size_t bytes) {
    std::lock_guard lock(state_->mutex);
    const size_t limit = state_->space.limit();
    if (bytes > limit - std::min(limit, state_->space.used_bytes())) return false;
    // The budget is spent in blocks, of which an object may leave half unused.
    state_->policy.postpone(2 * bytes);
    return true;
}

void Heap::release_spare_memory() {
    std::lock_guard lock(state_->mutex);
    state_->helpers.cancel_touching();
    state_->space.release_all();
}

bool Heap::contains(const void* address) const { return state_->space.reserves(address); }

bool Heap::is_old(const void* object) const { return !state_->space.is_young(object); }

Statistics Heap::statistics() const {
    std::lock_guard lock(state_->mutex);
    Statistics result = state_->statistics;
    result.allocated_bytes = state_->allocated_bytes();
    result.object_bytes = state_->policy.old_bytes() + (result.allocated_bytes - state_->allocated_bytes_at_collection);
    result.committed_bytes = state_->space.written_bytes();
    result.nursery_bytes = state_->policy.nursery_bytes();
    result.limit = state_->space.limit();
    result.age_nanoseconds = monotonic_now() - state_->created_at;
    return result;
}

}  // namespace kiln::gc
