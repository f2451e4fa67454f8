#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "gc/card_table.hpp"
#include "gc/mark_bits.hpp"
#include "os/reserved_memory.hpp"

namespace kiln::gc {

/// Smaller gaps between old objects are not worth a trip through the allocator's slow path.
inline constexpr size_t smallest_hole = 64;

inline constexpr size_t card_size = size_t{1} << CardTable::card_shift;
inline constexpr size_t cards_per_block = block_size / card_size;
static_assert(cards_per_block == size_t{1} << CardTable::summary_shift, "a block has one summary byte");

struct Block {
    enum class Kind : uint8_t { free, small, large, large_tail };

    uint64_t marked_bytes = 0;  ///< Of the objects that start here.
    /// large: blocks in the object. large_tail: distance from its first block. small: bytes in usable holes.
    uint32_t extent = 0;
    Kind kind = Kind::free;
    bool written = false;  ///< Otherwise it is known to hold zeros.
    bool in_reserve = false;
};

/// A block of small objects, lent to one thread until the next collection.
struct BlockLease {
    char* start = nullptr;  ///< Null if there is no room.
    size_t usable_bytes = 0;
    bool zeroed = false;
};

/// A heap's address range, divided into blocks, with its side tables. Not synchronised.
class Space {
public:
    /// `limit` is the most bytes that may be in use; 0 for what the container, if there is one, allows.
    explicit Space(size_t limit);

    /// A block with a hole of at least `size` bytes. Partly used blocks come first, then the lowest free one.
    BlockLease take_small(size_t size);

    /// The same from the reserve: a few blocks that do not count against the limit, and whose holes no one else gets.
    BlockLease take_from_reserve(size_t size);

    /// Whole blocks for one object, or null. Appends the parts that the caller must zero to `written`.
    char* take_large(size_t size, std::vector<Range>& written);

    /// Forgets every mark, so that all objects count as young.
    void clear_marks();
    /// Until the next sweep, only whole free blocks are handed out.
    void forget_holes();

    /// After marking: frees the empty blocks, and files the partly used ones for reuse. Only blocks that were allocated
    /// from are looked at, unless `full`. With `poison`, dead memory is overwritten.
    void sweep(bool full, bool poison);

    /// Gives free blocks back to the system, but for the lowest `kept_bytes`.
    void release_free_blocks(size_t kept_bytes);

    /// Calls `visit(index)` for each block that has had a reference stored in it, then cleans its cards.
    template <class Visit>
    void take_dirty_blocks(Visit visit) {
        for (size_t index = next_dirty_block(0); index < blocks_.size(); index = next_dirty_block(index + 1)) {
            visit(index);
            clean_cards(index);
        }
    }

    /// Marks the cards wholly inside `range` as young, until the next sweep. Needs no lock.
    void make_cards_young(Range range) const;

    /// The large object that a block belongs to.
    char* large_object_of(size_t index) const {
        return start_of(blocks_[index].kind == Block::Kind::large ? index : index - blocks_[index].extent);
    }

    size_t index_of(const void* address) const { return offset_of(address) >> block_shift; }
    char* start_of(size_t index) const { return base_ + (index << block_shift); }
    uintptr_t offset_of(const void* address) const {
        return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(base_);
    }

    /// Unlike the rest, safe while other threads allocate.
    bool reserves(const void* address) const { return offset_of(address) < capacity_; }
    bool contains(const void* address) const { return index_of(address) < blocks_.size(); }
    bool is_unmarked(const void* reference) const { return reserves(reference) && !marks_.test(reference); }

    std::vector<Block>& blocks() { return blocks_; }
    const std::vector<Block>& blocks() const { return blocks_; }
    const MarkBits& marks() const { return marks_; }
    const CardTable& cards() const { return cards_; }
    /// A zeroed bit for every 16 bytes of the heap.
    uint8_t* object_flags() const { return object_flags_; }

    /// These two are safe while other threads allocate.
    size_t limit() const;
    bool allows(size_t bytes) const;

    size_t used_bytes() const { return used_blocks_ << block_shift; }
    size_t written_bytes() const { return written_blocks_ << block_shift; }

private:
    struct YoungBlock {
        size_t index;
        uint64_t marked_bytes_before;
    };

    static constexpr size_t no_block = SIZE_MAX;
    static constexpr size_t hinted_run_lengths = 8;

    void reserve();
    /// Entry n: partly used blocks whose largest hole has 2^n bytes or more, but not twice that.
    using Bins = std::array<std::vector<uint32_t>, block_shift>;

    static size_t take_recyclable(Bins& bins, size_t size);
    BlockLease lease(size_t index);
    size_t take_free(size_t count);
    size_t claim_free_run(size_t count);
    size_t find_free_run(size_t count);
    size_t next_with_freedom(size_t index, bool free) const;
    void grow(size_t block_count);
    bool note_written(size_t index);
    void sweep_block(size_t index, bool gained_objects, bool poison);
    void file_for_reuse(size_t index, bool gained_objects);
    void free_blocks(size_t index, size_t count);
    void release(size_t index, size_t count);
    size_t next_dirty_block(size_t index) const;
    void clean_cards(size_t index) const;

    ReservedMemory memory_;
    char* base_ = nullptr;
    size_t capacity_ = 0;
    size_t limit_ = 0;
    bool follows_container_;
    MarkBits marks_;
    CardTable cards_;
    uint8_t* object_flags_ = nullptr;

    std::vector<Block> blocks_;
    std::vector<uint64_t> free_set_;
    /// Entry n: no run of n + 1 free blocks starts below this index.
    std::array<size_t, hinted_run_lengths> free_run_hints_{};
    Bins recyclable_;
    Bins recyclable_in_reserve_;
    std::vector<YoungBlock> young_blocks_;
    size_t used_blocks_ = 0;  ///< Not counting the reserve.
    size_t reserve_blocks_ = 0;
    size_t written_blocks_ = 0;
};

}  // namespace kiln::gc
