#include "gc/allocator.hpp"

#include <algorithm>
#include <cstring>

#include "gc/heap_state.hpp"
#include "os/clear_stack.hpp"

namespace kiln::gc {
namespace {

/// Zeroed at a time. Also bounds the walk that finds a young object from a pointer into it.
constexpr size_t buffer_size = size_t{16} << 10;

constexpr size_t cache_line = 64;

/// The most room that is given up at the end of a lease, so that generated code can go on allocating.
constexpr size_t most_skipped_bytes = 2048;

/// Calls `take` with the heap locked, collecting first if that is due, and ever harder while it finds no room.
/// `take` returns the bytes that it took.
template <class Take>
bool take_from_heap(HeapState& heap, size_t size, Take take) {
    std::unique_lock lock(heap.mutex);
    auto pause = [&](Pause::Cause cause, Effort effort) {
        lock.unlock();
        heap.pause({.cause = cause, .effort = effort});
        lock.lock();
    };
    if (heap.policy.collection_due(size)) pause(Pause::Cause::allocation, Effort::paced);
    size_t taken = take();
    if (taken == 0 && heap.policy.young_bytes() >= size) {
        pause(Pause::Cause::memory_limit, Effort::paced);
        taken = take();
    }
    if (taken == 0) {
        pause(Pause::Cause::memory_limit, Effort::whole);
        taken = take();
    }
    if (taken == 0 && heap.options.moves && heap.policy.compaction_may_help(size)) {
        pause(Pause::Cause::memory_limit, Effort::compacting);
        taken = take();
    }
    heap.policy.note_allocation(taken);
    return taken != 0;
}

}  // namespace

Allocator::Allocator(Heap& heap, AllocationBuffer& buffer, bool uses_reserve)
    : heap_(*heap.state_), uses_reserve_(uses_reserve), small_{buffer}, medium_{medium_buffer_} {
    buffer = {};
    std::lock_guard lock(heap_.mutex);
    heap_.allocators.push_back(this);
}

Allocator::~Allocator() {
    std::lock_guard lock(heap_.mutex);
    retire();
    heap_.orphaned_runs.insert(heap_.orphaned_runs.end(), runs_.begin(), runs_.end());
    heap_.orphaned_bytes += published_bytes();
    std::erase(heap_.allocators, this);
}

char* Allocator::allocate(size_t size) {
    if (heap_.options.stress_interval != 0 && ++allocations_since_stress_ >= heap_.stress_interval()) {
        allocations_since_stress_ = 0;
        heap_.pause({});
    }
    if (size > largest_medium_object) return allocate_large(size);
    Cursor& cursor = cursor_for(size);
    if (size > cursor.buffer.room()) {
        close_run(cursor);
        if (!cursor.fits(size) && !find_hole(cursor, size)) return nullptr;
        extend_buffer(cursor, size);
    }
    if (size > largest_small_object) recent_medium_bytes_ += size;
    char* object = cursor.buffer.next;
    cursor.buffer.next += size;
    return object;
}

/// Generated code allocates only from `small_`, so that is preferred unless it has room that would be lost.
Allocator::Cursor& Allocator::cursor_for(size_t size) {
    if (size <= largest_small_object || small_.fits(size)) return small_;
    return size <= most_skipped_bytes && small_.holes.is_exhausted() && !medium_.fits(size) ? small_ : medium_;
}

bool Allocator::find_hole(Cursor& cursor, size_t size) {
    if (Range hole = cursor.holes.next(std::max(size, smallest_hole)); !hole.empty()) {
        enter_hole(cursor, hole);
        return true;
    }
    bool found = take_lease(cursor, size);
    // Clear the block's address from the stack. Later frames would inherit it as a stale conservative root, and keep
    // alive whatever another thread allocates there.
    clear_stack<1024>();
    return found;
}

[[gnu::noinline]] bool Allocator::take_lease(Cursor& cursor, size_t size) {
    Lease lease;
    auto take = [&] {
        Space::Use use = uses_reserve_                    ? Space::Use::reserve
                         : heap_.policy.moves_survivors() ? Space::Use::nursery
                                                          : Space::Use::filling;
        lease = heap_.space.take(size, use, 2 * recent_medium_bytes_ / block_size + 1);
        return lease.bytes;
    };
    if (!take_from_heap(heap_, size, take)) return false;
    cursor.holes = lease.holes;
    cursor.zeroed = lease.zeroed;
    cursor.has_young_cards = lease.has_young_cards;
    enter_hole(cursor, lease.hole);
    return true;
}

void Allocator::enter_hole(Cursor& cursor, Range hole) {
    if (cursor.has_young_cards) heap_.space.make_cards_young(hole);
    cursor.run_start = cursor.buffer.next = cursor.buffer.limit = hole.start;
    cursor.hole_end = hole.end;
}

void Allocator::extend_buffer(Cursor& cursor, size_t size) {
    char* limit = cursor.buffer.next + size;
    // Under stress the buffer is always empty, so that every allocation is counted.
    if (heap_.options.stress_interval == 0) {
        if (size < buffer_size) limit += buffer_size;
        limit += -reinterpret_cast<uintptr_t>(limit) % cache_line;  // zeroing is quicker from the start of one
        limit = std::min(limit, cursor.hole_end);
    }
    if (!cursor.zeroed) std::memset(cursor.buffer.limit, 0, limit - cursor.buffer.limit);
    cursor.buffer.limit = limit;
}

char* Allocator::allocate_large(size_t size) {
    if (uses_reserve_ || !heap_.space.allows(size)) return nullptr;
    char* object = nullptr;
    std::vector<Range> written;
    auto take = [&] {
        object = heap_.space.take_large(size, written);
        return object == nullptr ? 0 : align_up(size, block_size);
    };
    if (!take_from_heap(heap_, size, take)) return nullptr;
    for (Range range : written) std::memset(range.start, 0, range.size());
    add_run({object, object + size});
    return object;
}

void Allocator::close_run(Cursor& cursor) {
    Range run{cursor.run_start, cursor.buffer.next};
    if (run.empty()) return;
    add_run(run);
    cursor.run_start = run.end;
}

void Allocator::add_run(Range run) {
    runs_.push_back(run);
    published_bytes_.store(published_bytes() + run.size(), std::memory_order_relaxed);
}

void Allocator::publish() {
    close_run(small_);
    close_run(medium_);
}

void Allocator::retire() {
    publish();
    for (Cursor* cursor : {&small_, &medium_}) {
        cursor->buffer = {};
        cursor->run_start = cursor->hole_end = nullptr;
        cursor->holes = {};
    }
    recent_medium_bytes_ /= 2;
}

}  // namespace kiln::gc
