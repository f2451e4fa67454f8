#include "gc/object_notes.hpp"

#include <array>
#include <utility>

#include "gc/try_allocating.hpp"

#if defined(__SANITIZE_ADDRESS__)
extern "C" void __lsan_ignore_object(const void* object);
#endif

namespace kiln::gc {
namespace {

/// No two objects start in the same 16 bytes.
constexpr size_t bytes_per_note = 16;
constexpr size_t bytes_per_piece = 2048;

constexpr uint32_t hash_bits = (1U << 30) - 1;
constexpr uint32_t pinned = 1U << 30;
constexpr uint32_t odd_word = 1U << 31;  // the object starts in the second half of its 16 bytes

using Piece = std::array<uint32_t, bytes_per_piece / bytes_per_note>;

/// LeakSanitizer does not look into the heap's tables, and so would report these if a runtime is alive at exit.
template <class T>
T* make_for_block_table() {
    T* made = new T;
#if defined(__SANITIZE_ADDRESS__)
    __lsan_ignore_object(made);
#endif
    return made;
}

uintptr_t number_of(const void* address) { return reinterpret_cast<uintptr_t>(address); }

uint32_t read(uint32_t* note) { return note != nullptr ? std::atomic_ref(*note).load(std::memory_order_relaxed) : 0; }

}  // namespace

struct BlockNotes {
    std::atomic<Piece*>& piece_of(const void* object) {
        return pieces[number_of(object) % block_size / bytes_per_piece];
    }

    std::array<std::atomic<Piece*>, block_size / bytes_per_piece> pieces{};
};

void ObjectNotes::attach(char* heap, Block* blocks) {
    heap_ = heap;
    blocks_ = blocks;
}

uint32_t* ObjectNotes::find(const void* object) const {
    Block& block = blocks_[(static_cast<const char*>(object) - heap_) >> block_shift];
    BlockNotes* notes = std::atomic_ref(block.notes).load(std::memory_order_acquire);
    Piece* piece = notes != nullptr ? notes->piece_of(object).load(std::memory_order_acquire) : nullptr;
    return piece != nullptr ? &(*piece)[number_of(object) % bytes_per_piece / bytes_per_note] : nullptr;
}

/// Returns `bits`.
uint32_t ObjectNotes::add(const void* object, uint32_t bits) {
    uint32_t* note = find(object);
    if (note == nullptr) {
        std::lock_guard lock(mutex_);
        std::atomic_ref notes(blocks_[(static_cast<const char*>(object) - heap_) >> block_shift].notes);
        if (notes.load() == nullptr) {
            notes.store(make_for_block_table<BlockNotes>());
            count(sizeof(BlockNotes));
        }
        if (std::atomic<Piece*>& piece = notes.load()->piece_of(object); piece.load() == nullptr) {
            piece.store(new Piece{});
            count(sizeof(Piece));
        }
        note = find(object);
    }
    std::atomic_ref(*note).fetch_or(bits | (number_of(object) % bytes_per_note != 0 ? odd_word : 0),
                                    std::memory_order_relaxed);
    return bits;
}

void ObjectNotes::count(ptrdiff_t bytes) {
    charge_.add(static_cast<size_t>(bytes));
    bytes_.store(charge_.bytes(), std::memory_order_relaxed);
}

void ObjectNotes::pin(const void* object) { add(object, pinned); }

bool ObjectNotes::is_pinned(const void* object) const { return (read(find(object)) & pinned) != 0; }

uint32_t ObjectNotes::make_hash(const void* object, uint64_t epoch) {
    uint32_t hash = hash_mix(hash_mix(0, number_of(object)), epoch) & hash_bits;
    return hash != 0 ? hash : 1;
}

// Threads that race to give an object its hash all compute the same one.
uint32_t ObjectNotes::hash(const void* object, uint64_t epoch) {
    uint32_t hash = read(find(object)) & hash_bits;
    return hash != 0 ? hash : add(object, make_hash(object, epoch));
}

bool ObjectNotes::copy(const void* from, const void* to) {
    uint32_t hash = read(find(from)) & hash_bits;
    return hash == 0 || try_allocating([&] { add(to, hash); });
}

void ObjectNotes::prune(size_t index, const MarkBits* marks) {
    BlockNotes*& notes = blocks_[index].notes;
    if (notes == nullptr) return;
    std::lock_guard lock(mutex_);
    const bool has_objects = marks != nullptr && marks->marked_bytes(index) != 0;
    bool has_pieces = false;
    for (size_t i = 0; i < notes->pieces.size(); ++i) {
        Piece* piece = notes->pieces[i].load(std::memory_order_relaxed);
        if (piece == nullptr) continue;
        const char* start = heap_ + (index << block_shift) + i * bytes_per_piece;
        bool has_notes = false;
        for (size_t j = 0; has_objects && j < piece->size(); ++j) {
            uint32_t& note = (*piece)[j];
            if (note != 0 && !marks->test(start + j * bytes_per_note + ((note & odd_word) != 0 ? 8 : 0))) note = 0;
            has_notes |= note != 0;
        }
        has_pieces |= has_notes;
        if (has_notes) continue;
        delete notes->pieces[i].exchange(nullptr);
        count(-ptrdiff_t{sizeof(Piece)});
    }
    if (has_pieces) return;
    delete std::exchange(notes, nullptr);
    count(-ptrdiff_t{sizeof(BlockNotes)});
}

}  // namespace kiln::gc
