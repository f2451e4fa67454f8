#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "gc/mark_bits.hpp"
#include "support/memory_account.hpp"

namespace kiln::gc {

struct NotesPiece;

/// What a header would hold: an object's identity hash, and whether it is pinned for life. The notes of each 2 KiB of
/// the heap are allocated when one of its objects first needs them, and freed with the last.
class ObjectNotes {
public:
    explicit ObjectNotes(MemoryAccount* account) : charge_(account, MemoryKind::heap) {}
    void attach(char* heap, Block* blocks);

    /// These three are thread-safe. A new hash is made from the address and `epoch`, which must differ between the
    /// objects that have had that address, and change only in a pause.
    void pin(const void* object);
    uint32_t hash(const void* object, uint64_t epoch);
    size_t bytes() const { return bytes_.load(std::memory_order_relaxed); }

    static uint32_t make_hash(const void* object, uint64_t epoch);

    bool may_have_any(size_t index) const { return blocks_[index].notes != nullptr; }
    bool is_pinned(const void* object) const;

    /// For an object that is about to move. False if the process is out of memory.
    bool copy(const void* from, const void* to);

    /// Drops a block's notes of unmarked objects, or all of them. That must happen before their memory is reused.
    void prune(size_t index, const MarkBits* marks);

private:
    NotesPiece* find(const void* object) const;
    NotesPiece& find_or_add(const void* object);
    NotesPiece& add(const void* object);
    void count(ptrdiff_t bytes);

    char* heap_ = nullptr;
    Block* blocks_ = nullptr;
    std::mutex mutex_;  ///< For allocating.
    MemoryCharge charge_;
    std::atomic<size_t> bytes_ = 0;
};

}  // namespace kiln::gc
