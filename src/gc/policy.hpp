#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "gc/heap.hpp"
#include "gc/slice.hpp"

namespace kiln::gc {

struct YoungPlan;
struct YoungResult;

/// Decides when to collect, and how much. Not synchronised.
class Policy {
public:
    explicit Policy(const HeapOptions& options);

    void note_allocation(size_t bytes);

    /// Whether to collect before allocating `bytes` more.
    bool collection_due(size_t bytes) const {
        return young_bytes_ != 0 && young_bytes_ + bytes > budget_ + postponed_bytes_;
    }

    /// Adds to the nursery until the next collection.
    void postpone(size_t bytes) { postponed_bytes_ = bytes; }

    /// Called once for each step of the host's: whether to spend this time, so that the program need not pause later.
    bool step_due(uint64_t nanoseconds, bool is_collecting);

    bool full_collection_due() const;

    /// After a whole collection that found no room for `bytes`.
    bool compaction_may_help(size_t bytes) const;

    enum class Urgency : uint8_t { none, due, overdue };

    /// Accounts for memory outside the heap that objects own. Returns whether a full collection is worth its cost.
    Urgency add_pressure(size_t bytes);
    void remove_pressure(size_t bytes);

    // In a pause, in this order.

    void set_limit(size_t limit) { limit_ = limit; }
    bool has_aim() const { return aim_ != 0; }
    Deadline deadline_of_pause(uint64_t start) const;
    uint64_t expected_young_nanoseconds() const;
    size_t evacuated_bytes(Deadline deadline) const;
    size_t most_moved_bytes() const { return moves_survivors_ ? young_bytes_ / 2 : 0; }
    /// Whether so much is expected to survive that finding the dead would cost more than keeping them.
    bool may_promote_all() const;
    void note_young_collection(const YoungPlan& plan, const YoungResult& result, uint64_t paused_at,
                               uint64_t nanoseconds);
    void note_marking_started(size_t root_bytes, size_t handle_bytes);
    bool is_worth_helpers() const;
    Slice plan_slice(Deadline deadline, bool is_marking) const;
    void note_slice(size_t work, uint64_t nanoseconds);
    void note_marking_finished(size_t marked_bytes, size_t traced_bytes, size_t handle_work);
    void note_marking_abandoned() { cycle_ = {}; }
    void note_sweeping_finished(size_t used_bytes) { used_bytes_ = used_bytes_after_full_ = used_bytes; }
    void note_pause_ended(size_t used_bytes, bool is_sweeping);

    /// Whether young survivors are expected to be sparse.
    bool moves_survivors() const { return moves_survivors_; }
    /// Free memory worth keeping, because the program is about to use it again.
    size_t reserve_bytes() const;
    /// Free memory worth faulting in ahead of its use.
    size_t prepared_bytes() const;
    size_t nursery_bytes() const { return budget_; }
    size_t young_bytes() const { return young_bytes_; }
    size_t old_bytes() const { return old_bytes_; }

private:
    /// The marking under way.
    struct Cycle {
        bool is_active = false;
        size_t root_bytes = 0;
        size_t expected_work = 0;
        size_t work_done = 0;
        size_t promoted_bytes = 0;
        size_t promoted_work = 0;
        size_t last_promoted_bytes = 0;
        size_t longest_runway = 0;  ///< Marking must end before this much has been promoted.
    };

    size_t excuse_outsized_allocation();
    void adapt_nursery(const YoungResult& result, uint64_t paused_at, uint64_t nanoseconds);
    double young_cost() const { return std::max(young_costs_[0], young_costs_[cycle_.is_active ? 1 : 0]); }
    size_t room() const { return limit_ > old_bytes_ ? limit_ - old_bytes_ : 0; }
    size_t old_allowance() const;
    size_t trigger_bytes() const;
    size_t work_left() const;
    double slices_for(size_t work) const;
    size_t paced_nursery() const;
    size_t pressure_allowance() const;

    const uint64_t aim_;
    const bool may_move_;
    size_t limit_;

    size_t nursery_bytes_;
    size_t budget_;  ///< The nursery, less what the aim, the pace of marking and the limit take off it.
    size_t postponed_bytes_ = 0;
    size_t young_bytes_ = 0;
    size_t allocated_since_step_ = 0;
    size_t last_young_bytes_ = 0;
    size_t fixed_bytes_ = 0;  ///< Of the last young collection.
    double survival_ = 0;
    double usual_survival_ = 0;
    double lasting_survival_ = 0;      ///< An average over more collections.
    uint32_t untraced_nurseries_ = 0;  ///< Since the last that was traced.
    /// Nanoseconds for each byte allocated: outside marking, and in it.
    std::array<double, 2> young_costs_{};
    double filling_cost_ = 1;   ///< The same for the program between two pauses.
    double marking_speed_ = 1;  ///< Bytes in a nanosecond.
    bool moves_survivors_;
    uint64_t last_ended_at_ = 0;

    size_t old_bytes_ = 0;
    size_t old_work_ = 0;     ///< What tracing all of them would take, in bytes.
    size_t last_work_ = 0;    ///< What the last full collection traced.
    size_t handle_work_ = 0;  ///< What it spent on handles and finalizable objects.
    size_t used_bytes_ = 0;
    Cycle cycle_;
    size_t excused_bytes_ = 0;  ///< Since the last marking started.

    size_t old_allowance_;  ///< How much the old objects may grow between full collections.
    size_t old_goal_ = 0;
    size_t old_bytes_after_full_ = 0;
    size_t used_bytes_after_full_ = 0;
    size_t allocated_since_full_ = 0;
    size_t largest_allocation_since_full_ = 0;
    size_t largest_recent_allocation_ = 0;

    size_t pressure_ = 0;
    size_t pressure_after_full_ = 0;
};

}  // namespace kiln::gc
