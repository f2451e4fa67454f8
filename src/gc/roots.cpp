#include "gc/roots.hpp"

#include "gc/allocator.hpp"
#include "gc/heap_state.hpp"

namespace kiln::gc {
namespace {

/// Stopping a thread, and the blocks that it leaves half used, cost about as much as scanning this many bytes.
constexpr size_t root_bytes_per_thread = size_t{32} << 10;

const MarkBits* settled_for(const Space& space, Roots::Purpose purpose) {
    if (purpose == Roots::Purpose::young_collection) return &space.old();
    return purpose == Roots::Purpose::continued_marking ? &space.traced() : nullptr;
}

}  // namespace

Roots::Roots(HeapState& heap, Purpose purpose)
    : marks_old_(purpose >= Purpose::continued_marking), conservative_(heap.space, settled_for(heap.space, purpose)) {
    for (std::span<void*> slots : heap.root_slots) scan_slots(slots.data(), slots.size());
    heap.embedder.scan_roots(*this);
    for (Allocator* allocator : heap.allocators) {
        allocator->retire();
        add_runs(allocator->runs());
        bytes_ += root_bytes_per_thread;
    }
    add_runs(heap.orphaned_runs);
    conservative_.finish();
}

void Roots::scan_conservatively(const void* start, const void* end) {
    bytes_ += static_cast<const char*>(end) - static_cast<const char*>(start);
    conservative_.scan(start, end);
}

void Roots::scan_slots(void** slots, size_t count) {
    bytes_ += count * sizeof(void*);
    slots_.emplace_back(slots, count);
}

void Roots::add_runs(std::span<const Range> runs) {
    conservative_.resolve(runs);
    for (Range run : runs) most_young_objects_ += run.size() > largest_medium_object + block_size ? 2 : run.size() / 16;
}

}  // namespace kiln::gc
