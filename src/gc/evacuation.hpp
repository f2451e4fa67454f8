#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "gc/finalization.hpp"
#include "gc/handles.hpp"
#include "gc/slice.hpp"
#include "gc/space.hpp"

namespace kiln::gc {

/// Empties fragmented old blocks, a few in each pause. Candidates are chosen before marking, which remembers the cards
/// that refer to each, and a pass after it adds the handles and finalizable objects. To evacuate one, its objects are
/// made young again and those cards and handles dirty, and the young collection does the rest. Not synchronised.
class Evacuation {
public:
    Evacuation(Space& space, HandleTable& handles, FinalizationQueue& finalization)
        : space_(space), handles_(handles), finalization_(finalization) {}

    /// Chooses the sparsest blocks, if that would free enough to be worth it.
    void choose_sparse(size_t old_bytes);
    /// Chooses every block that has room to lose, or with `even_full` all of them.
    void choose_all(bool even_full);
    /// Leaves the remaining candidates as they are.
    void abandon();

    bool has_candidates() const { return next_ < candidates_.size(); }

    /// For a slot in the heap that refers to an object in a candidate.
    void remember(const void* slot, const void* object);

    /// Goes on with the pass, and returns whether it is complete. Later calls add the new finalizable objects.
    bool remember_roots(const Slice& slice);
    /// For the end of each young collection, once that pass has begun.
    void remember_stored_handles();

    struct Batch {
        size_t count = 0;
        size_t most_objects = 0;
        std::vector<FinalizationQueue::Place> finalizable;
    };

    /// The next candidates, which cost about as much as copying `bytes`. There is at least one, if any are left.
    Batch plan(size_t bytes) const;

    /// Makes the batch's objects young and touches their handles. Returns their size.
    size_t make_young(const Batch& batch);
    /// Then dirties the cards that refer to them, and is done with the batch.
    void dirty_cards(const Batch& batch);

private:
    struct Candidate {
        uint32_t block;
        bool given_up = false;
        std::vector<uint32_t> cards;
        std::vector<Handle> handles;
        std::vector<FinalizationQueue::Place> finalizable;
    };

    template <class Wanted>
    void choose(Wanted wanted);
    Candidate* candidate_of(const void* reference);
    template <class Item>
    void add(Candidate& candidate, std::vector<Item>& items, Item item);
    void remember_handle(Handle slot);

    Space& space_;
    HandleTable& handles_;
    FinalizationQueue& finalization_;
    std::vector<Candidate> candidates_;
    std::vector<uint32_t> position_of_block_;
    size_t next_ = 0;
    size_t most_referrers_ = 0;                 ///< A candidate with more cards, or more handles, is given up.
    std::array<size_t, 6> handle_positions_{};  ///< How far the pass has come, by kind and by list.
    std::array<size_t, 3> list_positions_{};
};

}  // namespace kiln::gc
