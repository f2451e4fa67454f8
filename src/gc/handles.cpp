#include "gc/handles.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <utility>

#include "gc/marker.hpp"

namespace kiln::gc {
namespace {

constexpr size_t chunk_size = 1024;

size_t slots_per_handle(HandleKind kind) { return kind == HandleKind::dependent ? 2 : 1; }

}  // namespace

/// Handles of one kind and owner.
struct alignas(chunk_size) HandleTable::Chunk {
    static Chunk& of(Handle handle) {
        return *reinterpret_cast<Chunk*>(reinterpret_cast<uintptr_t>(handle) & ~(chunk_size - 1));
    }

    bool is_full() const { return (free[0] | free[1]) == 0; }

    /// Does not change a slot that is free already, and gives false then.
    bool set_free(size_t index) {
        const uint64_t bit = uint64_t{1} << index % 64;
        return (std::exchange(free[index / 64], free[index / 64] | bit) & bit) == 0;
    }

    Handle take() {
        const size_t word = free[0] != 0 ? 0 : 1;
        return &slots[64 * word + std::countr_zero(std::exchange(free[word], free[word] & (free[word] - 1)))];
    }

    std::array<void*, chunk_size / sizeof(void*) - 4> slots{};
    std::array<uint64_t, 2> free{};  ///< A bit for each slot.
    Chunk* next_with_room = nullptr;
    HandleKind kind{};
    HandleOwner owner{};
    std::atomic<bool> written = false;
};

HandleTable::~HandleTable() {
    for (Chunk* chunk : chunks_) delete chunk;
}

HandleKind HandleTable::kind_of(Handle handle) { return Chunk::of(handle).kind; }

Handle HandleTable::create(HandleKind kind, void* object, HandleOwner owner) {
    Handle handle = take_slot(kind, owner);
    set(handle, object);
    return handle;
}

Handle HandleTable::create_dependent(void* primary, void* secondary) {
    Handle handle = create(HandleKind::dependent, primary);
    handle[1] = secondary;
    return handle;
}

HandleTable::Chunk*& HandleTable::first_with_room(HandleKind kind, HandleOwner owner) {
    return with_room_[static_cast<size_t>(owner)][static_cast<size_t>(kind)];
}

Handle HandleTable::take_slot(HandleKind kind, HandleOwner owner) {
    static_assert(sizeof(Chunk) == chunk_size);
    std::lock_guard lock(mutex_);
    Chunk*& first = first_with_room(kind, owner);
    if (first == nullptr) {
        first = chunks_.emplace_back(new Chunk{.kind = kind, .owner = owner});
        for (size_t i = 0; i < first->slots.size(); i += slots_per_handle(kind)) first->set_free(i);
    }
    Handle handle = first->take();
    if (first->is_full()) first = first->next_with_room;
    return handle;
}

void HandleTable::destroy(Handle handle) {
    Chunk& chunk = Chunk::of(handle);
    std::lock_guard lock(mutex_);
    const bool was_full = chunk.is_full();
    if (!chunk.set_free(handle - chunk.slots.data())) return;
    std::fill_n(handle, slots_per_handle(chunk.kind), nullptr);
    if (was_full) chunk.next_with_room = std::exchange(first_with_room(chunk.kind, chunk.owner), &chunk);
}

void HandleTable::set(Handle handle, void* object) {
    std::atomic_ref(*handle).store(object, std::memory_order_release);
    note_write(handle);
}

void* HandleTable::compare_exchange(Handle handle, void* object, void* expected) {
    if (std::atomic_ref(*handle).compare_exchange_strong(expected, object)) note_write(handle);
    return expected;
}

void HandleTable::note_write(Handle handle) {
    Chunk& chunk = Chunk::of(handle);
    if (chunk.written.load(std::memory_order_relaxed) || chunk.written.exchange(true)) return;
    std::lock_guard lock(mutex_);
    written_chunks_.push_back(&chunk);
}

template <class Visit>
void HandleTable::for_each_slot(HandleKind kind, bool full, Visit visit) {
    for (Chunk* chunk : full ? chunks_ : written_chunks_) {
        if (chunk->kind != kind) continue;
        for (size_t i = 0; i < chunk->slots.size(); i += slots_per_handle(kind)) visit(&chunk->slots[i]);
    }
}

/// Returns the number of slots that the collection has to look at.
size_t HandleTable::visit_strong(Marker& marker, bool full) {
    std::lock_guard lock(mutex_);
    for (HandleKind kind : {HandleKind::strong, HandleKind::pinned}) {
        for_each_slot(kind, full, [&](Handle handle) { marker.visit(*handle); });
    }
    if (!full) for_each_slot(HandleKind::keeper, full, [&](Handle handle) { marker.visit(*handle); });
    return (full ? chunks_ : written_chunks_).size() * chunk_size / sizeof(void*);
}

void HandleTable::mark_dependents(Marker& marker, bool full) {
    std::lock_guard lock(mutex_);
    std::vector<Handle> waiting;
    for_each_slot(HandleKind::dependent, full, [&](Handle handle) {
        if (handle[0] != nullptr && marker.is_unmarked(handle[1])) waiting.push_back(handle);
    });
    // Iterates to a fixed point, as ephemerons need. Marking at once, and reversing the list after each pass, resolves
    // a chain in either order within two passes.
    for (size_t before = 0; before != waiting.size();) {
        before = waiting.size();
        std::erase_if(waiting, [&](Handle handle) {
            if (marker.is_unmarked(handle[0])) return false;
            marker.visit(handle[1]);
            marker.drain();
            return true;
        });
        std::reverse(waiting.begin(), waiting.end());
    }
}

void HandleTable::clear_dead(HandleKind kind, const Marker& marker, bool full) {
    std::lock_guard lock(mutex_);
    for_each_slot(kind, full, [&](Handle handle) {
        if (marker.is_unmarked(*handle)) *handle = nullptr;
        if (kind == HandleKind::dependent && *handle == nullptr) handle[1] = nullptr;
    });
}

void HandleTable::forget_writes() {
    std::lock_guard lock(mutex_);
    for (Chunk* chunk : written_chunks_) chunk->written.store(false, std::memory_order_relaxed);
    written_chunks_.clear();
}

}  // namespace kiln::gc
