#pragma once

#include <cstddef>
#include <cstdint>

namespace kiln::gc {

/// What a collection found.
struct CollectionResult {
    bool full = false;
    size_t marked_bytes = 0;
    size_t traced_bytes = 0;
    size_t root_bytes = 0;    ///< Stacks, slots and dirty cards looked at.
    size_t used_bytes = 0;    ///< Of the blocks still in use afterwards.
    size_t limit = SIZE_MAX;  ///< The most that may be in use.
    size_t queued_finalizers = 0;
    uint64_t started_at = 0;  ///< In nanoseconds.
    uint64_t ended_at = 0;
};

/// Decides when to collect, and how much. Not synchronised.
class Policy {
public:
    /// `limit` is as in `HeapOptions`. Each collection then tells the one in force.
    explicit Policy(size_t limit);

    void note_allocation(size_t bytes);

    /// Whether to collect before allocating `bytes` more.
    bool collection_due(size_t bytes) const {
        return young_bytes_ != 0 && young_bytes_ + bytes > nursery_bytes_ + postponed_bytes_;
    }

    /// Adds to the nursery until the next collection.
    void postpone(size_t bytes) { postponed_bytes_ = bytes; }

    bool full_collection_due() const;

    /// Accounts for memory outside the heap that objects own. Returns whether a full collection is worth its cost.
    bool add_pressure(size_t bytes);
    void remove_pressure(size_t bytes);

    void note_collection(const CollectionResult& result);

    /// Free memory worth keeping, because the program is about to use it again.
    size_t reserve_bytes() const;
    size_t nursery_bytes() const { return nursery_bytes_; }
    size_t old_bytes() const { return old_bytes_; }

private:
    void adapt_nursery(const CollectionResult& result);
    void plan_next_full(const CollectionResult& result);

    size_t limit_;
    size_t nursery_bytes_;
    size_t postponed_bytes_ = 0;
    size_t young_bytes_ = 0;
    size_t old_bytes_ = 0;
    size_t used_bytes_ = 0;
    uint64_t last_ended_at_ = 0;

    size_t old_allowance_;  ///< How much the old objects may grow between full collections.
    size_t old_bytes_after_full_ = 0;
    size_t used_bytes_after_full_ = 0;
    size_t allocated_since_full_ = 0;
    size_t largest_allocation_since_full_ = 0;
    size_t largest_recent_allocation_ = 0;

    size_t pressure_ = 0;
    size_t pressure_after_full_ = 0;
};

}  // namespace kiln::gc
