#include "gc/handles.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <utility>

#include "gc/space.hpp"
#include "gc/tracer.hpp"
#include "gc/try_allocating.hpp"

namespace kiln::gc {
namespace {

constexpr size_t chunk_size = 1024;
constexpr size_t chunks_outside_slabs = 16;
constexpr size_t chunks_per_slab = 1024;
constexpr size_t chunks_visited_at_once = 8;
constexpr size_t quarantine_size = 256;

/// Writes are noted for groups of slots, as cards note them for the heap.
constexpr size_t slots_per_group = 8;
constexpr size_t groups_per_chunk = 15;
enum Write : uint8_t { unwritten, touched, stored };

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

    /// Calls `visit` for every `step`th slot of the groups that have had at least this kind of write.
    template <class Visit>
    void for_each_written(Write least, size_t step, Visit visit) {
        for (size_t group = 0; group < groups_per_chunk; ++group) {
            if (writes[group].load(std::memory_order_relaxed) < least) continue;
            for (size_t i = 0; i < slots_per_group; i += step) visit(&slots[group * slots_per_group + i]);
        }
    }

    std::array<void*, groups_per_chunk * slots_per_group> slots{};
    std::array<uint64_t, 2> free{}, used{};  ///< A bit for each slot. One in quarantine is neither.
    Chunk* next_with_room = nullptr;
    std::array<std::atomic<uint8_t>, groups_per_chunk> writes{};
    HandleKind kind{};
    HandleOwner owner{};
    std::atomic<bool> written = false;
    std::atomic<uint8_t> epoch = 0;  ///< Behind that of its kind while it may hold condemned handles.
    bool has_waiting = false;        ///< May have a dependent handle with neither object marked.
};

HandleTable::HandleTable(const Space& space, MemoryAccount* account, std::function<void()> advance_marking)
    : space_(space), advance_marking_(std::move(advance_marking)), charge_(account, MemoryKind::handles) {}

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
    chunk->epoch.store(epochs_[static_cast<size_t>(kind)], std::memory_order_relaxed);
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

void* HandleTable::get_for_script(Handle handle) {
    // The runtime's own long weak handles hold caches, which do no harm by coming back.
    const Chunk& chunk = Chunk::of(handle);
    while (is_undecided(handle) && (chunk.kind == HandleKind::dependent || chunk.owner == HandleOwner::script)) {
        advance_marking_();
    }
    return get(handle);
}

/// Whether only a finalizer can have kept the object, which is not yet known.
bool HandleTable::is_undecided(Handle handle) const {
    if (!has_undecided_) return false;
    if (kind_of(handle) != HandleKind::weak_long && kind_of(handle) != HandleKind::dependent) return false;
    const void* object = std::atomic_ref(*handle).load(std::memory_order_acquire);
    return space_.reserves(object) && space_.old().test(object) && !space_.traced().test(object);
}

void HandleTable::set(Handle handle, void* object) {
    if (is_clearing_.load(std::memory_order_relaxed)) settle(handle);
    std::atomic_ref(*handle).store(object, std::memory_order_release);
    note_write(handle, stored);
}

void* HandleTable::compare_exchange(Handle handle, void* object, void* expected) {
    if (is_clearing_.load(std::memory_order_relaxed)) settle(handle);
    if (std::atomic_ref(*handle).compare_exchange_strong(expected, object)) note_write(handle, stored);
    return expected;
}

void HandleTable::touch(Handle handle) { note_write(handle, touched); }

void HandleTable::note_write(Handle handle, uint8_t how) {
    Chunk& chunk = Chunk::of(handle);
    std::atomic<uint8_t>& group = chunk.writes[(handle - chunk.slots.data()) / slots_per_group];
    if (group.load(std::memory_order_relaxed) >= how) return;
    group.store(how, std::memory_order_relaxed);
    if (chunk.written.load(std::memory_order_relaxed) || chunk.written.exchange(true)) return;
    std::lock_guard lock(mutex_);
    written_chunks_.push_back(&chunk);
}

template <class Visit>
void HandleTable::for_each_handle(HandleKind kind, bool all, Visit visit) {
    for (Chunk* chunk : all ? chunks_[static_cast<size_t>(kind)] : written_chunks_) {
        if (chunk->kind == kind) chunk->for_each_written(all ? unwritten : touched, slots_per_handle(kind), visit);
    }
}

void HandleTable::for_each(HandleKind kind, bool all, const std::function<void(Handle)>& visit) {
    std::lock_guard lock(mutex_);
    for_each_handle(kind, all, [&](Handle handle) {
        if (*handle != nullptr) visit(handle);
    });
}

void HandleTable::trace_dependents(Tracer& tracer) {
    std::lock_guard lock(mutex_);
    std::vector<Handle> waiting;
    for_each_handle(HandleKind::dependent, false, [&](Handle handle) {
        if (handle[0] == nullptr || handle[1] == nullptr || tracer.survivor(handle[1]) != nullptr) return;
        if (!try_allocating([&] { waiting.push_back(handle); })) tracer.visit(handle + 1);
    });
    // Iterates to a fixed point, as ephemerons need. Marking at once, and reversing the list after each pass, resolves
    // a chain in either order within two passes.
    tracer.drain();
    for (size_t before = 0; before != waiting.size();) {
        before = waiting.size();
        std::erase_if(waiting, [&](Handle handle) {
            if (tracer.survivor(handle[0]) == nullptr) return false;
            tracer.visit(handle + 1);
            tracer.drain();
            return true;
        });
        std::reverse(waiting.begin(), waiting.end());
    }
}

void HandleTable::clear_dead(HandleKind kind, const Tracer& tracer, bool all) {
    std::lock_guard lock(mutex_);
    auto update = [&](void*& slot) {
        if (void* now = slot != nullptr ? tracer.survivor(slot) : nullptr; now != slot) slot = now;
    };
    for_each_handle(kind, all, [&](Handle handle) {
        update(handle[0]);
        if (kind != HandleKind::dependent) return;
        if (handle[0] == nullptr) handle[1] = nullptr;
        update(handle[1]);
    });
}

void HandleTable::report_writes(Tracer& marking) {
    std::lock_guard lock(mutex_);
    for (Chunk* chunk : written_chunks_) {
        if (is_clearing_.load(std::memory_order_relaxed)) {
            // It may be too late to clear even a weak handle.
            chunk->for_each_written(stored, 1, [&](Handle slot) { marking.visit(slot); });
        } else if (chunk->kind == HandleKind::dependent) {
            chunk->has_waiting = true;
            chunk->for_each_written(stored, 2, [&](Handle handle) {
                if (marking.survivor(handle[0]) != nullptr) marking.visit(handle + 1);
            });
        }
    }
}

void HandleTable::for_each_stored(const std::function<void(Handle)>& visit) {
    std::lock_guard lock(mutex_);
    for (Chunk* chunk : written_chunks_) {
        chunk->for_each_written(stored, 1, [&](Handle slot) {
            if (*slot != nullptr) visit(slot);
        });
    }
}

void HandleTable::forget_writes() {
    std::lock_guard lock(mutex_);
    for (Chunk* chunk : written_chunks_) {
        for (std::atomic<uint8_t>& group : chunk->writes) group.store(unwritten, std::memory_order_relaxed);
        chunk->written.store(false, std::memory_order_relaxed);
    }
    written_chunks_.clear();
}

size_t HandleTable::bytes(bool all) {
    std::lock_guard lock(mutex_);
    return (all ? chunk_count_ : written_chunks_.size()) * chunk_size;
}

size_t HandleTable::visit_some(HandleKind kind, size_t& position, const std::function<void(Handle)>& visit) {
    std::lock_guard lock(mutex_);
    const std::vector<Chunk*>& chunks = chunks_[static_cast<size_t>(kind)];
    const size_t count = std::min(chunks.size() - position, chunks_visited_at_once);
    for (const size_t end = position + count; position < end; ++position) {
        for (void*& slot : chunks[position]->slots) {
            if (slot != nullptr) visit(&slot);
        }
    }
    return count * chunk_size;
}

/// Stays at a chunk until it yields nothing. With passes that change direction, that resolves a chain in either order
/// within two. A chunk that is added meanwhile moves those of a downward pass up, so that one is seen twice.
size_t HandleTable::mark_some_dependents(size_t pass, size_t& position, Tracer& marking) {
    std::lock_guard lock(mutex_);
    const std::vector<Chunk*>& chunks = chunks_[static_cast<size_t>(HandleKind::dependent)];
    size_t bytes = 0;
    for (; position < chunks.size() && bytes < chunks_visited_at_once * chunk_size; ++position) {
        Chunk& chunk = *chunks[pass % 2 == 0 ? position : chunks.size() - 1 - position];
        bytes += chunk_size / 8;
        if (pass != 0 && !chunk.has_waiting) continue;
        bytes += chunk_size;
        bool has_marked = false;
        chunk.has_waiting = false;
        chunk.for_each_written(unwritten, 2, [&](Handle handle) {
            if (handle[0] == nullptr || handle[1] == nullptr || marking.survivor(handle[1]) != nullptr) return;
            chunk.has_waiting = true;
            if (marking.survivor(handle[0]) == nullptr) return;
            marking.visit(handle + 1);
            has_marked = true;
        });
        if (has_marked) break;
    }
    return bytes;
}

void HandleTable::condemn(HandleKind kind) {
    std::lock_guard lock(mutex_);
    ++epochs_[static_cast<size_t>(kind)];
    has_undecided_ = kind != HandleKind::dependent;
    has_revived_.store(false, std::memory_order_relaxed);
    is_clearing_.store(true, std::memory_order_relaxed);
}

bool HandleTable::is_condemned(const Chunk& chunk) const {
    return chunk.epoch.load(std::memory_order_acquire) != epochs_[static_cast<size_t>(chunk.kind)];
}

void HandleTable::settle(Handle handle) {
    Chunk& chunk = Chunk::of(handle);
    if (is_undecided(handle)) has_revived_.store(true, std::memory_order_relaxed);
    if (!is_condemned(chunk)) return;
    std::lock_guard lock(mutex_);
    clear_untraced(chunk);
}

/// A condemned chunk is cleared before it is written, so all its objects are old.
void HandleTable::clear_untraced(Chunk& chunk) {
    if (!is_condemned(chunk)) return;
    const MarkBits traced = space_.traced();
    const size_t step = slots_per_handle(chunk.kind);
    for (size_t i = 0; i < chunk.slots.size(); i += step) {
        const void* object = chunk.slots[i];
        if (space_.reserves(object) && !traced.test(object)) chunk.slots[i] = chunk.slots[i + step - 1] = nullptr;
    }
    chunk.epoch.store(epochs_[static_cast<size_t>(chunk.kind)], std::memory_order_release);
}

size_t HandleTable::clear_some(HandleKind kind, size_t& position) {
    std::lock_guard lock(mutex_);
    const std::vector<Chunk*>& chunks = chunks_[static_cast<size_t>(kind)];
    const size_t count = std::min(chunks.size() - position, chunks_visited_at_once);
    for (const size_t end = position + count; position < end; ++position) clear_untraced(*chunks[position]);
    return count * chunk_size;
}

void HandleTable::end_clearing() {
    has_undecided_ = false;
    is_clearing_.store(false, std::memory_order_relaxed);
}

}  // namespace kiln::gc
