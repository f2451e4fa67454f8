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
constexpr uint32_t odd_word = 1U << 31;  // the object starts in the second half of its 16 bytes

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

uint32_t note_for(const void* object, uint32_t hash) {
    return hash | (number_of(object) % bytes_per_note != 0 ? odd_word : 0);
}

uint64_t pin_bit(const void* object) { return uint64_t{1} << number_of(object) / 8 % 64; }

}  // namespace

/// Pins are apart from hashes, so that a new hash takes no atomic operation.
struct NotesPiece {
    std::atomic<uint32_t>& note_of(const void* object) {
        return notes[number_of(object) % bytes_per_piece / bytes_per_note];
    }
    std::atomic<uint64_t>& pins_of(const void* object) {
        return pins[number_of(object) % bytes_per_piece / MarkBits::bytes_per_word];
    }

    /// Drops the notes of unmarked objects, and returns whether any are left.
    bool prune(const char* start, const MarkBits& marks) {
        bool has_notes = false;
        for (std::atomic<uint64_t>& word : pins) {
            const uint64_t marked = *marks.word_of(start);
            word.store(word.load(std::memory_order_relaxed) & marked, std::memory_order_relaxed);
            has_notes |= word.load(std::memory_order_relaxed) != 0;
            for (size_t bit = 0; bit < 64; bit += bytes_per_note / 8, start += bytes_per_note) {
                uint32_t note = note_of(start).load(std::memory_order_relaxed);
                if ((marked >> bit >> (note / odd_word) & 1) == 0) note = 0;
                note_of(start).store(note, std::memory_order_relaxed);
                has_notes |= note != 0;
            }
        }
        return has_notes;
    }

    std::array<std::atomic<uint32_t>, bytes_per_piece / bytes_per_note> notes{};
    std::array<std::atomic<uint64_t>, bytes_per_piece / MarkBits::bytes_per_word> pins{};  ///< As the mark bits.
};

struct BlockNotes {
    std::atomic<NotesPiece*>& piece_of(const void* object) {
        return pieces[number_of(object) % block_size / bytes_per_piece];
    }

    std::array<std::atomic<NotesPiece*>, block_size / bytes_per_piece> pieces{};
};

void ObjectNotes::attach(char* heap, Block* blocks) {
    heap_ = heap;
    blocks_ = blocks;
}

inline NotesPiece* ObjectNotes::find(const void* object) const {
    Block& block = blocks_[(static_cast<const char*>(object) - heap_) >> block_shift];
    BlockNotes* notes = std::atomic_ref(block.notes).load(std::memory_order_acquire);
    return notes != nullptr ? notes->piece_of(object).load(std::memory_order_acquire) : nullptr;
}

inline NotesPiece& ObjectNotes::find_or_add(const void* object) {
    NotesPiece* piece = find(object);
    return piece != nullptr ? *piece : add(object);
}

[[gnu::noinline]] NotesPiece& ObjectNotes::add(const void* object) {
    std::lock_guard lock(mutex_);
    std::atomic_ref notes(blocks_[(static_cast<const char*>(object) - heap_) >> block_shift].notes);
    if (notes.load() == nullptr) {
        notes.store(make_for_block_table<BlockNotes>(), std::memory_order_release);
        count(sizeof(BlockNotes));
    }
    std::atomic<NotesPiece*>& piece = notes.load()->piece_of(object);
    if (piece.load() == nullptr) {
        piece.store(new NotesPiece, std::memory_order_release);
        count(sizeof(NotesPiece));
    }
    return *piece.load();
}

void ObjectNotes::count(ptrdiff_t bytes) {
    charge_.add(static_cast<size_t>(bytes));
    bytes_.store(charge_.bytes(), std::memory_order_relaxed);
}

void ObjectNotes::pin(const void* object) {
    find_or_add(object).pins_of(object).fetch_or(pin_bit(object), std::memory_order_relaxed);
}

bool ObjectNotes::is_pinned(const void* object) const {
    NotesPiece* piece = find(object);
    return piece != nullptr && (piece->pins_of(object).load(std::memory_order_relaxed) & pin_bit(object)) != 0;
}

uint32_t ObjectNotes::make_hash(const void* object, uint64_t epoch) {
    uint32_t hash = hash_mix(hash_mix(0, number_of(object)), epoch) & hash_bits;
    return hash != 0 ? hash : 1;
}

// Threads that race to give an object its hash all compute the same one.
uint32_t ObjectNotes::hash(const void* object, uint64_t epoch) {
    std::atomic<uint32_t>& note = find_or_add(object).note_of(object);
    if (const uint32_t known = note.load(std::memory_order_relaxed)) return known & hash_bits;
    const uint32_t hash = make_hash(object, epoch);
    note.store(note_for(object, hash), std::memory_order_relaxed);
    return hash;
}

bool ObjectNotes::copy(const void* from, const void* to) {
    NotesPiece* piece = find(from);
    const uint32_t hash = piece != nullptr ? piece->note_of(from).load(std::memory_order_relaxed) & hash_bits : 0;
    return hash == 0 ||
           try_allocating([&] { find_or_add(to).note_of(to).store(note_for(to, hash), std::memory_order_relaxed); });
}

void ObjectNotes::prune(size_t index, const MarkBits* marks) {
    BlockNotes*& notes = blocks_[index].notes;
    if (notes == nullptr) return;
    std::lock_guard lock(mutex_);
    const bool has_objects = marks != nullptr && marks->marked_bytes(index) != 0;
    bool has_pieces = false;
    size_t freed = 0;
    for (size_t i = 0; i < notes->pieces.size(); ++i) {
        NotesPiece* piece = notes->pieces[i].load(std::memory_order_relaxed);
        if (piece == nullptr) continue;
        if (has_objects && piece->prune(heap_ + (index << block_shift) + i * bytes_per_piece, *marks)) {
            has_pieces = true;
            continue;
        }
        notes->pieces[i].store(nullptr, std::memory_order_relaxed);
        delete piece;
        freed += sizeof(NotesPiece);
    }
    if (!has_pieces) {
        delete std::exchange(notes, nullptr);
        freed += sizeof(BlockNotes);
    }
    count(-static_cast<ptrdiff_t>(freed));
}

}  // namespace kiln::gc
