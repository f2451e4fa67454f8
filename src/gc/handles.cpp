#include "gc/handles.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <utility>

#include "gc/tracer.hpp"
#include "gc/try_allocating.hpp"

namespace kiln::gc {
namespace {

constexpr size_t chunk_size = 1024;
constexpr size_t chunks_outside_slabs = 16;
constexpr size_t chunks_per_slab = 1024;
constexpr size_t chunks_visited_at_once = 32;
constexpr size_t quarantine_size = 256;

size_t slots_per_handle(HandleKind kind) { return kind == HandleKind::dependent ? 2 : 1; }

}  // namespace

/// Handles of one kind and owner.
struct alignas(chunk_size) HandleTable::Chunk {
    static Chunk& of(Handle handle) {
        return *reinterpret_cast<Chunk*>(reinterpret_cast<uintptr_t>(handle) & ~(chunk_size - 1));
    }

    bool is_full() const { return (free[0] | free[1]) == 0; }

    void set_free(size_t index) { free[index / 64] |= uint64_t{1} << index % 64; }

    /// False if the slot is not in use.
    bool end_use(size_t index) {
        const uint64_t bit = uint64_t{1} << index % 64;
        return (std::exchange(used[index / 64], used[index / 64] & ~bit) & bit) != 0;
    }

    Handle take() {
        const size_t word = free[0] != 0 ? 0 : 1;
        const uint64_t bit = free[word] & -free[word];
        free[word] ^= bit;
        used[word] |= bit;
        return &slots[64 * word + std::countr_zero(bit)];
    }

    std::array<void*, chunk_size / sizeof(void*) - 6> slots{};
    std::array<uint64_t, 2> free{}, used{};  ///< A bit for each slot. One in quarantine is neither.
    Chunk* next_with_room = nullptr;
    HandleKind kind{};
    HandleOwner owner{};
    std::atomic<bool> written = false;
};

HandleTable::HandleTable(MemoryAccount* account) : charge_(account, MemoryKind::handles) {}

HandleTable::~HandleTable() = default;

HandleTable::Chunk* HandleTable::new_chunk(HandleKind kind, HandleOwner owner) {
    std::vector<Chunk*>& of_kind = chunks_[static_cast<size_t>(kind)];
    of_kind.reserve(std::bit_ceil(of_kind.size() + 1));
    written_chunks_.reserve(std::bit_ceil(chunk_count_ + 1));  // so that noting a write cannot fail
    if (owner == HandleOwner::script) quarantine_.resize(quarantine_size);
    Chunk* chunk = nullptr;
    if (chunk_count_ < chunks_outside_slabs) {
        chunk = first_chunks_.emplace_back(std::make_unique<Chunk>()).get();
    } else {
        const size_t position = (chunk_count_ - chunks_outside_slabs) % chunks_per_slab;
        if (position == 0 && !slabs_.emplace_back().reserve(chunks_per_slab * chunk_size)) {
            slabs_.pop_back();
            throw std::bad_alloc();
        }
        chunk = new (slabs_.back().data() + position * chunk_size) Chunk();
    }
    chunk->kind = kind;
    chunk->owner = owner;
    ++chunk_count_;
    charge_.add(chunk_size);
    return of_kind.emplace_back(chunk);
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
        first = new_chunk(kind, owner);
        for (size_t i = 0; i < first->slots.size(); i += slots_per_handle(kind)) first->set_free(i);
    }
    Handle handle = first->take();
    if (first->is_full()) first = first->next_with_room;
    return handle;
}

void HandleTable::destroy(Handle handle) {
    Chunk& chunk = Chunk::of(handle);
    std::lock_guard lock(mutex_);
    if (!chunk.end_use(handle - chunk.slots.data())) return;
    if (chunk.owner == HandleOwner::script) {
        std::fill_n(handle, slots_per_handle(chunk.kind), nullptr);
        std::swap(handle, quarantine_[quarantined_count_++ % quarantine_size]);
    }
    if (handle != nullptr) make_available(handle);
}

void HandleTable::make_available(Handle handle) {
    Chunk& chunk = Chunk::of(handle);
    const bool was_full = chunk.is_full();
    chunk.set_free(handle - chunk.slots.data());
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
void HandleTable::for_each_slot(HandleKind kind, bool all, Visit visit) {
    for (Chunk* chunk : all ? chunks_[static_cast<size_t>(kind)] : written_chunks_) {
        if (chunk->kind != kind) continue;
        for (size_t i = 0; i < chunk->slots.size(); i += slots_per_handle(kind)) visit(&chunk->slots[i]);
    }
}

void HandleTable::for_each(HandleKind kind, bool all, const std::function<void(Handle)>& visit) {
    std::lock_guard lock(mutex_);
    for_each_slot(kind, all, [&](Handle handle) {
        if (*handle != nullptr) visit(handle);
    });
}

size_t HandleTable::visit_some(HandleKind kind, size_t& position, Tracer& tracer) {
    std::lock_guard lock(mutex_);
    const std::vector<Chunk*>& chunks = chunks_[static_cast<size_t>(kind)];
    const size_t count = std::min(chunks.size() - position, chunks_visited_at_once);
    for (const size_t end = position + count; position < end; ++position) {
        for (void*& slot : chunks[position]->slots) {
            if (slot != nullptr) tracer.visit(&slot);
        }
    }
    return count * chunk_size;
}

size_t HandleTable::bytes(bool all) {
    std::lock_guard lock(mutex_);
    return (all ? chunk_count_ : written_chunks_.size()) * chunk_size;
}

bool HandleTable::trace_dependents(Tracer& tracer, bool all) {
    std::lock_guard lock(mutex_);
    std::vector<Handle> waiting;
    for_each_slot(HandleKind::dependent, all, [&](Handle handle) {
        if (handle[0] == nullptr || handle[1] == nullptr || tracer.survivor(handle[1]) != nullptr) return;
        if (!try_allocating([&] { waiting.push_back(handle); })) tracer.visit(handle + 1);
    });
    // Iterates to a fixed point, as ephemerons need. Marking at once, and reversing the list after each pass, resolves
    // a chain in either order within two passes.
    bool in_time = tracer.drain();
    for (size_t before = 0; in_time && before != waiting.size();) {
        before = waiting.size();
        std::erase_if(waiting, [&](Handle handle) {
            if (tracer.survivor(handle[0]) == nullptr) return false;
            tracer.visit(handle + 1);
            in_time = in_time && tracer.drain();
            return true;
        });
        std::reverse(waiting.begin(), waiting.end());
    }
    return in_time;
}

void HandleTable::clear_dead(HandleKind kind, const Tracer& tracer, bool all) {
    std::lock_guard lock(mutex_);
    auto update = [&](void*& slot) {
        if (void* now = slot != nullptr ? tracer.survivor(slot) : nullptr; now != slot) slot = now;
    };
    for_each_slot(kind, all, [&](Handle handle) {
        update(handle[0]);
        if (kind != HandleKind::dependent) return;
        if (handle[0] == nullptr) handle[1] = nullptr;
        update(handle[1]);
    });
}

void HandleTable::forget_writes() {
    std::lock_guard lock(mutex_);
    for (Chunk* chunk : written_chunks_) chunk->written.store(false, std::memory_order_relaxed);
    written_chunks_.clear();
}

}  // namespace kiln::gc
