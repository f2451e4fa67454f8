#include "gc/handles.hpp"

#include <algorithm>
#include <atomic>

#include "gc/marker.hpp"

namespace kiln::gc {
namespace {

constexpr size_t chunk_size = 1024;

size_t slots_per_handle(HandleKind kind) { return kind == HandleKind::dependent ? 2 : 1; }

}  // namespace

/// Handles of one kind. A free slot points to the next, which the collector ignores as being outside the heap.
struct alignas(chunk_size) HandleTable::Chunk {
    static Chunk& of(Handle handle) {
        return *reinterpret_cast<Chunk*>(reinterpret_cast<uintptr_t>(handle) & ~(chunk_size - 1));
    }

    std::array<void*, chunk_size / sizeof(void*) - 2> slots{};
    HandleKind kind{};
    std::atomic<bool> written = false;
};

HandleTable::~HandleTable() {
    for (Chunk* chunk : chunks_) delete chunk;
}

HandleKind HandleTable::kind_of(Handle handle) { return Chunk::of(handle).kind; }

Handle HandleTable::create(HandleKind kind, void* object) {
    Handle handle = take_slot(kind);
    set(handle, object);
    return handle;
}

Handle HandleTable::create_dependent(void* primary, void* secondary) {
    Handle handle = create(HandleKind::dependent, primary);
    handle[1] = secondary;
    return handle;
}

Handle HandleTable::take_slot(HandleKind kind) {
    std::lock_guard lock(mutex_);
    Handle& first = free_lists_[static_cast<size_t>(kind)];
    if (first == nullptr) add_chunk(kind);
    Handle handle = first;
    first = static_cast<Handle>(*handle);
    return handle;
}

void HandleTable::add_chunk(HandleKind kind) {
    Chunk& chunk = *chunks_.emplace_back(new Chunk{.kind = kind});
    size_t step = slots_per_handle(kind);
    for (size_t i = 0; i + step < chunk.slots.size(); i += step) chunk.slots[i] = &chunk.slots[i + step];
    free_lists_[static_cast<size_t>(kind)] = chunk.slots.data();
}

void HandleTable::destroy(Handle handle) {
    HandleKind kind = kind_of(handle);
    std::lock_guard lock(mutex_);
    if (kind == HandleKind::dependent) handle[1] = nullptr;
    Handle& first = free_lists_[static_cast<size_t>(kind)];
    *handle = first;
    first = handle;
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
    return (full ? chunks_ : written_chunks_).size() * chunk_size / sizeof(void*);
}

void HandleTable::mark_dependents(Marker& marker, bool full) {
    std::lock_guard lock(mutex_);
    std::vector<Handle> waiting;
    for_each_slot(HandleKind::dependent, full, [&](Handle handle) {
        if (handle[0] != nullptr && marker.is_unmarked(handle[1])) waiting.push_back(handle);
    });
    // Marking as it goes and turning round after each pass settles a chain in either order within two passes.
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
