#include "gc/mutator.hpp"

#include <algorithm>
#include <cstring>

#include "gc/heap_state.hpp"
#include "os/clear_stack.hpp"

namespace kiln::gc {
namespace {

/// A larger object that does not fit the current hole goes to the medium cursor (Immix's overflow allocation), so that
/// the hole stays in use.
constexpr size_t largest_small_object = 256;

/// Zeroed at a time. Also bounds the walk that finds a young object from a pointer into it.
constexpr size_t buffer_size = 4096;

/// Calls `take` with the heap locked, collecting first if that is due, and again in full if it finds no room.
/// `take` returns the bytes that it took.
template <class Take>
bool take_from_heap(HeapState& heap, size_t size, Take take) {
    std::unique_lock lock(heap.mutex);
    auto collect = [&](CollectionKind kind) {
        lock.unlock();
        heap.collect(kind);
        lock.lock();
    };
    if (heap.policy.collection_due(size)) collect(CollectionKind::automatic);
    size_t taken = take();
    if (taken == 0) {
        collect(CollectionKind::full);
        taken = take();
    }
    heap.policy.note_allocation(taken);
    return taken != 0;
}

}  // namespace

Mutator::Mutator(Heap& heap, AllocationBuffer& buffer, Source source)
    : heap_(*heap.state_), source_(source), small_{buffer}, medium_{medium_buffer_} {
    buffer = {};
    std::lock_guard lock(heap_.mutex);
    heap_.mutators.push_back(this);
}

Mutator::~Mutator() {
    std::lock_guard lock(heap_.mutex);
    retire();
    heap_.orphaned_runs.insert(heap_.orphaned_runs.end(), runs_.begin(), runs_.end());
    heap_.orphaned_bytes += published_bytes();
    std::erase(heap_.mutators, this);
}

void* Mutator::allocate_slowly(const void* type, uint32_t length) {
    if (heap_.options.stress_interval != 0 && ++allocations_since_stress_ >= heap_.options.stress_interval) {
        allocations_since_stress_ = 0;
        heap_.collect(CollectionKind::automatic);
    }
    const ObjectShape& shape = shape_of_type(type);
    size_t size = shape.size_for(length);
    char* object = size <= block_size ? allocate_small(size) : allocate_large(size, shape.has_references());
    if (object == nullptr) return nullptr;
    initialize(object, type, length);
    if (shape.finalizer != ObjectShape::Finalizer::none) heap_.finalization.add(object);
    return object;
}

char* Mutator::allocate_small(size_t size) {
    auto fits = [&](const Cursor& cursor) { return size <= static_cast<size_t>(cursor.hole_end - cursor.buffer.next); };
    Cursor& cursor = size <= largest_small_object || fits(small_) ? small_ : medium_;
    if (size > cursor.buffer.room()) {
        close_run(cursor);
        if (!fits(cursor) && !find_hole(cursor, size)) return nullptr;
        extend_buffer(cursor, size);
    }
    char* object = cursor.buffer.next;
    cursor.buffer.next += size;
    return object;
}

bool Mutator::find_hole(Cursor& cursor, size_t size) {
    size = std::max(size, smallest_hole);
    if (Range hole = cursor.holes.next(size); !hole.empty()) {
        enter_hole(cursor, hole);
        return true;
    }
    bool found = enter_block(cursor, size);
    // Clear the block's address from the stack. Later frames would inherit it as a stale conservative root, and keep
    // alive whatever another thread allocates there.
    clear_stack<1024>();
    return found;
}

[[gnu::noinline]] bool Mutator::enter_block(Cursor& cursor, size_t size) {
    BlockLease lease;
    auto take = [&] {
        lease = source_ == Source::heap ? heap_.space.take_small(size) : heap_.space.take_from_reserve(size);
        return lease.usable_bytes;
    };
    if (!take_from_heap(heap_, size, take)) return false;
    bool whole = lease.usable_bytes == block_size;
    cursor.holes = whole ? Holes() : Holes(heap_.space.marks(), lease.start);
    cursor.zeroed = lease.zeroed;
    enter_hole(cursor, whole ? Range{lease.start, lease.start + block_size} : cursor.holes.next(size));
    return true;
}

void Mutator::enter_hole(Cursor& cursor, Range hole) {
    heap_.space.make_cards_young(hole);
    cursor.run_start = cursor.buffer.next = cursor.buffer.limit = hole.start;
    cursor.hole_end = hole.end;
}

void Mutator::extend_buffer(Cursor& cursor, size_t size) {
    // Under stress the buffer is always empty, so that every allocation is counted.
    size_t ahead = heap_.options.stress_interval == 0 ? buffer_size : 0;
    char* limit = std::min(cursor.hole_end, cursor.buffer.next + size + ahead);
    if (!cursor.zeroed) std::memset(cursor.buffer.limit, 0, limit - cursor.buffer.limit);
    cursor.buffer.limit = limit;
}

char* Mutator::allocate_large(size_t size, bool has_references) {
    if (source_ == Source::reserve || !heap_.space.allows(size)) return nullptr;
    char* object = nullptr;
    std::vector<Range> written;
    auto take = [&] {
        object = heap_.space.take_large(size, written);
        return object == nullptr ? 0 : align_up(size, block_size);
    };
    if (!take_from_heap(heap_, size, take)) return nullptr;
    for (Range range : written) std::memset(range.start, 0, range.size());
    if (has_references) heap_.space.make_cards_young({object, object + size});
    count(size);
    return object;
}

void Mutator::close_run(Cursor& cursor) {
    Range run{cursor.run_start, cursor.buffer.next};
    if (run.empty()) return;
    runs_.push_back(run);
    count(run.size());
    cursor.run_start = run.end;
}

void Mutator::count(size_t bytes) { published_bytes_.store(published_bytes() + bytes, std::memory_order_relaxed); }

void Mutator::publish() {
    close_run(small_);
    close_run(medium_);
}

/// Gives up the current blocks.
void Mutator::retire() {
    publish();
    for (Cursor* cursor : {&small_, &medium_}) {
        cursor->buffer = {};
        cursor->run_start = cursor->hole_end = nullptr;
        cursor->holes = {};
    }
}

}  // namespace kiln::gc
