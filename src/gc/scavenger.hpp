#pragma once

#include <cstddef>
#include <span>

#include "gc/heap_state.hpp"
#include "gc/tracer.hpp"

namespace kiln::gc {

/// Makes the young objects that it reaches old, by moving them or by marking them in place. It goes depth first, so an
/// object lands next to the one that refers to it. It also reports the references that it sees to the full collection
/// under way. Nothing in it can fail.
class Scavenger final : public Tracer {
public:
    struct Plan {
        size_t most_moved_bytes;
        Space::Use use;
        std::span<char* const> neighbours;  ///< Sorted. They stay in place, if they survive.
        char** stack;                       ///< Has room for every young object, and `extra_stack` more.
    };

    static constexpr size_t extra_stack = 256;

    Scavenger(HeapState& heap, const Plan& plan);
    ~Scavenger();

    /// Visits an object that must stay in place. That comes before any other visit.
    void pin(char* object);

    /// Makes all the objects in these runs old where they are. That comes before any visit.
    void promote_all(std::span<const Range> runs);

    void visit(void** slot) override;
    /// Only if it refers to a young object.
    void visit_if_young(void** slot);
    /// Visits the old objects under dirty cards. `remembers` is false if evacuation knows these cards already.
    void visit_dirty_cards(bool remembers);

    bool drain() override;
    void* survivor(void* reference) const override;

    size_t promoted_bytes() const { return promoted_bytes_; }
    /// Less the contents of arrays without references: a measure of the time that marking them takes.
    size_t traced_bytes() const { return promoted_bytes_ - skipped_bytes_; }
    size_t moved_bytes() const { return moved_bytes_; }
    size_t card_bytes() const { return card_bytes_; }

private:
    struct Cursor {
        Range hole;
        Holes holes;
    };

    template <bool reports>
    void trace(void** slot, bool remembers);
    template <bool reports>
    void trace_queued();
    template <bool reports>
    uint64_t slots_of_interest(void* const* slots, size_t count) const;
    template <bool reports>
    void trace_part(char* object, Range part, bool remembers);
    void trace_cards(Range part, bool remembers);

    template <bool reports>
    void promote_in_place(char* object);
    void report(void** slot, uint8_t flags, bool remembers);
    char* promote(char* object, bool may_move);
    char* move_slowly(char* object, size_t size, const ObjectShape& shape);
    char* allocate(Cursor& cursor, size_t size);
    void shade_keeper(const char* object);

    HeapState& heap_;
    const Plan plan_;
    Marking* const marking_;
    const bool reports_;  ///< There is marking or evacuation to report to.

    // Copies, to save a load in the hot loop.
    const uintptr_t base_;
    const size_t heap_size_;
    const uint8_t* const flags_;
    const MarkBits old_;
    const MarkBits traced_;

    const bool stays_;  ///< Nothing is to move.
    char** const bottom_;
    char** top_;
    Cursor small_;
    Cursor medium_;
    size_t most_moved_bytes_;
    size_t promoted_bytes_ = 0;
    size_t skipped_bytes_ = 0;
    size_t moved_bytes_ = 0;
    size_t card_bytes_ = 0;
};

}  // namespace kiln::gc
