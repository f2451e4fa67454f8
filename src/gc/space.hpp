#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "gc/card_table.hpp"
#include "gc/free_blocks.hpp"
#include "gc/mark_bits.hpp"
#include "gc/object_notes.hpp"
#include "gc/placement.hpp"
#include "os/reserved_memory.hpp"
#include "support/memory_account.hpp"

namespace kiln::gc {

inline constexpr size_t card_size = size_t{1} << CardTable::card_shift;
inline constexpr size_t cards_per_block = block_size / card_size;
static_assert(cards_per_block == size_t{1} << CardTable::summary_shift, "a block has one summary byte");

/// A byte of these for each block.
struct BlockFlags {
    enum : uint8_t {
        used = 1,
        written = 2,  ///< Otherwise it is known to hold zeros.
        in_reserve = 4,
        in_bin = 8,
        young = 16,        ///< May hold young objects, so the next young collection sweeps it.
        young_cards = 32,  ///< Its cards are to be cleaned when it is swept.
        candidate = 64,    ///< Is to be evacuated.
        guarded = 128,     ///< Holds a neighbour, in the sense of `ConservativeRoots`.
    };
};

/// Memory lent to one allocator until the next young collection ends.
struct Lease {
    Range hole;   ///< Empty if there is no room.
    Holes holes;  ///< The others that come with it.
    size_t bytes = 0;
    bool zeroed = false;
    bool has_young_cards = true;  ///< Whether the allocator may `make_cards_young`.
};

/// A heap's address range, divided into blocks, with its side tables. Not synchronised. Only the constructor throws.
class Space {
public:
    enum class Use : uint8_t {
        nursery,     ///< For objects that will die or move out: prefers a free block to one with small holes.
        filling,     ///< For objects that will stay: uses up small holes first.
        compacting,  ///< The same, but may pass the limit a little, since more is about to be freed.
        reserve,     ///< A few blocks that do not count against the limit, and whose holes no one else gets.
    };

    /// `limit` is the most bytes that may be in use; 0 for what the account and the container allow.
    Space(size_t limit, MemoryAccount* account, bool poisons);
    ~Space();

    /// Room for an object that is not large, and for more like it, in at most `most_blocks` unless it needs more.
    Lease take(size_t size, Use use, size_t most_blocks = SIZE_MAX);

    /// Whole blocks for one object, or null. Appends the parts that the caller must zero to `written`, and is
    /// the exception to not throwing.
    char* take_large(size_t size, std::vector<Range>& written);

    /// Unmarks an old object, so that the young collection that is starting moves it or frees it.
    void make_young(char* object, size_t size);

    /// Ends a young collection by sweeping the young blocks.
    void sweep_young();

    /// Ends the marking of a full collection: the traced objects become the old ones. Every block is then to be swept.
    void adopt_traced();

    /// Frees a block if it is empty, or else files it for reuse. It must not be young.
    void sweep(size_t index);

    /// The first run of the next `bytes` of free blocks that has yet to be written. It counts as written from now on.
    Range take_unwritten(size_t bytes);

    /// The first block past the lowest `bytes` of free ones.
    size_t skip_free(size_t bytes) const;
    /// Gives a few megabytes of free blocks back to the system, from `index` up. Returns where to go on.
    size_t release_some(size_t index);
    void release_all();

    /// Calls `visit(Range)` for each run of dirty cards in a used block, and cleans them. Those of a block with only
    /// young objects last until it is swept, since they tell which parts of a large array have been written.
    template <class Visit>
    void take_dirty_cards(Visit visit) {
        for (size_t index = next_dirty_block(0); index < block_count(); index = next_dirty_block(index + 1)) {
            if (has(index, BlockFlags::young) && old_.marked_bytes(index) == 0) {
                set(index, BlockFlags::young_cards, true);
                continue;
            }
            if (has(index, BlockFlags::used) && old_.marked_bytes(index) != 0) {
                Range run{start_of(index), start_of(index)};
                while (!(run = next_dirty_cards({run.end, start_of(index + 1)})).empty()) visit(run);
            }
            clean_cards(index);
        }
    }

    /// The first address in `range` whose card is dirty, or its end.
    char* next_dirty_card(Range range) const;

    /// Marks the cards wholly inside `range` as young, until the next sweep. Needs no lock.
    void make_cards_young(Range range) const;

    size_t index_of(const void* address) const { return offset_of(address) >> block_shift; }
    char* start_of(size_t index) const { return base_ + (index << block_shift); }
    uintptr_t offset_of(const void* address) const {
        return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(base_);
    }

    /// Unlike the rest, safe while other threads allocate.
    bool reserves(const void* address) const { return offset_of(address) < capacity_; }
    bool contains(const void* address) const { return index_of(address) < block_count(); }
    bool is_young(const void* reference) const { return reserves(reference) && !old_.test(reference); }

    size_t block_count() const { return block_count_; }
    size_t capacity() const { return capacity_; }
    /// Never moves, and covers the whole capacity.
    const uint8_t* flags() const { return flags_; }
    bool has(size_t index, uint8_t flags) const { return (flags_[index] & flags) != 0; }
    void set(size_t index, uint8_t flags, bool on) {
        flags_[index] = static_cast<uint8_t>(on ? flags_[index] | flags : flags_[index] & ~flags);
    }

    /// The objects that have survived a collection.
    const MarkBits& old() const { return old_; }
    /// Those of them that the full collection under way has reached.
    const MarkBits& traced() const { return traced_; }
    const CardTable& cards() const { return cards_; }
    ObjectNotes& notes() { return notes_; }
    /// A zeroed bit for every 16 bytes of the heap.
    uint8_t* object_flags() const { return object_flags_; }

    /// These two are safe while other threads allocate.
    size_t limit() const;
    bool allows(size_t bytes) const;

    size_t used_bytes() const { return used_blocks_ << block_shift; }
    size_t written_bytes() const { return written_blocks_ << block_shift; }

private:
    static constexpr uint32_t no_block = UINT32_MAX;

    /// Entry n heads a list of partly used blocks whose largest hole had 2^n bytes or more, but not twice that.
    using Bins = std::array<uint32_t, block_shift>;

    void reserve();
    size_t limit_outside_container() const;
    Lease take_holes(Bins& bins, size_t size);
    Lease take_free(size_t size, Use use, size_t most_blocks);
    bool commit(size_t block_count);
    bool grow(size_t block_count);
    size_t claim(size_t count, Use use);
    void add_young(size_t index, uint8_t flags);
    bool note_written(size_t index);
    void set_written_blocks(size_t count);
    void sweep_used(size_t index);
    void poison(size_t index) const;
    void file_for_reuse(size_t index);
    void empty_bins();
    size_t next_dirty_block(size_t index) const;
    Range next_dirty_cards(Range range) const;
    void clean_cards(size_t index) const;

    ReservedMemory memory_;
    char* base_ = nullptr;
    size_t capacity_ = 0;
    size_t limit_ = 0;
    const bool follows_container_;
    const bool poisons_;
    const MemoryAccount* const account_;
    MemoryCharge charge_;

    Block* blocks_ = nullptr;
    uint8_t* flags_ = nullptr;
    MarkBits old_;
    MarkBits traced_;
    CardTable cards_;
    uint8_t* object_flags_ = nullptr;
    ObjectNotes notes_;

    FreeBlocks free_;
    Bins roomy_;
    Bins cramped_;  ///< Blocks whose holes are small on average.
    Bins reserved_;
    uint32_t first_young_ = no_block;
    uint32_t colour_ = 0;
    size_t block_count_ = 0;
    size_t committed_blocks_ = 0;
    size_t used_blocks_ = 0;  ///< Not counting the reserve.
    size_t reserve_blocks_ = 0;
    size_t written_blocks_ = 0;
};

}  // namespace kiln::gc
