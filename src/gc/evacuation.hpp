#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "gc/space.hpp"

namespace kiln::gc {

/// Empties fragmented old blocks, a few in each pause. Candidates are chosen before marking, which remembers the cards
/// that refer to each. To evacuate one, its objects are made young again and those cards dirty, and the young
/// collection does the rest. Not synchronised.
class Evacuation {
public:
    explicit Evacuation(Space& space) : space_(space) {}

    /// Chooses the sparsest blocks, if that would free enough to be worth it.
    void choose_sparse(size_t old_bytes);
    /// Chooses every block that has room to lose, or with `even_full` all of them.
    void choose_all(bool even_full);
    /// Leaves the remaining candidates as they are.
    void abandon();

    bool has_candidates() const { return next_ < candidates_.size(); }

    /// For a slot in the heap that refers to an object in a candidate.
    void remember(const void* slot, const void* object);

    struct Batch {
        size_t count = 0;
        size_t most_objects = 0;
    };

    /// The next candidates, which cost about as much as copying `bytes`. There is at least one, if any are left.
    Batch plan(size_t bytes) const;

    /// Makes the batch's objects young, and returns their size.
    size_t make_young(Batch batch);
    /// Then dirties the cards that refer to them, and is done with the batch.
    void dirty_cards(Batch batch);

private:
    struct Candidate {
        uint32_t block;
        bool given_up = false;
        std::vector<uint32_t> cards;
    };

    template <class Wanted>
    void choose(Wanted wanted);

    Space& space_;
    std::vector<Candidate> candidates_;
    std::vector<uint32_t> position_of_block_;
    size_t next_ = 0;
    size_t most_cards_ = 0;  ///< A candidate that more refer to is given up.
};

}  // namespace kiln::gc
