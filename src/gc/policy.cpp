#include "gc/policy.hpp"

#include <algorithm>
#include <utility>

#include "gc/mark_bits.hpp"
#include "gc/young_collection.hpp"

namespace kiln::gc {
namespace {

constexpr size_t mebibyte = size_t{1} << 20;

/// The nursery stays small enough for the processor's caches while little survives. Otherwise it grows, to keep the
/// bytes that a young collection visits near 1 / `allocation_per_work` of those allocated. The cap bounds memory,
/// and is lower for a small heap.
constexpr size_t smallest_nursery = mebibyte;
constexpr size_t largest_nursery = 8 * mebibyte;
constexpr size_t largest_nursery_of_small_heap = 5 * mebibyte / 2;
constexpr size_t allocation_per_work = 64;

/// The aim and the pace of marking may take it down to this.
constexpr size_t smallest_paced_nursery = mebibyte / 2;
/// It goes further, down to this, if a young collection would still take much of the aim.
constexpr size_t smallest_costly_nursery = mebibyte / 8;

/// Whatever survives, the nursery shrinks while the program runs this many times longer than it pauses.
constexpr uint64_t negligible_pause_ratio = 50;

/// Even in a small heap, it grows while it is filled in less time than this. Only arrays are allocated so fast, and
/// pauses that find nothing to do would take much of their time.
constexpr uint64_t shortest_run_nanoseconds = 150'000;

/// Survivors are moved while fewer than this share of the young bytes survive.
constexpr double sparse_survival = 1.0 / 3;

/// Where more than this share survives, most nurseries are promoted whole, and the rest show whether that still holds.
constexpr double dense_survival = 0.7;
constexpr uint32_t most_untraced_nurseries = 3;

// Shares of the aim. What is left over is a margin for the work that cannot be cut short.
constexpr double pause_share = 0.6;
constexpr double young_share = 0.55;
constexpr double young_share_while_marking = 0.25;
constexpr double young_share_of_smallest_nursery = 0.45;
constexpr double slice_share = pause_share - young_share_while_marking;

/// In a heap with more to trace than this, a young collection mostly waits for memory, and takes twice as long in one
/// pause as in the last. Its share of the aim then falls, to that of one while marking.
constexpr size_t largest_cached_heap = 64 * mebibyte;

/// However short the aim is, a slice gets somewhere.
constexpr size_t smallest_quota = size_t{32} << 10;

/// A slow estimate, for objects that are in no cache.
constexpr uint64_t nanoseconds_per_evacuated_byte = 2;

constexpr size_t smallest_old_allowance = mebibyte;
constexpr size_t largest_shared_room = 18 * mebibyte;
constexpr size_t longest_lag = 6 * mebibyte;

/// Marking is paced to end within this share of the allowance.
constexpr size_t allowance_per_runway = 3;

/// A heap with less to trace than this never starts a thread.
constexpr size_t least_work_for_helpers = 16 * mebibyte;
constexpr size_t least_work_for_prepared_memory = 48 * mebibyte;

/// Even if nothing is promoted, a full collection runs once this many times the old allowance has been allocated.
constexpr size_t allocation_per_idle_full = 128;

constexpr size_t smallest_pressure_allowance = 16 * mebibyte;

size_t to_bytes(double bytes) { return static_cast<size_t>(std::min(bytes, 1e18)); }

double real(uint64_t number) { return static_cast<double>(number); }

}  // namespace

Policy::Policy(const HeapOptions& options)
    : aim_(options.max_pause_nanoseconds),
      may_move_(options.moves),
      limit_(options.limit == 0 ? SIZE_MAX : options.limit),
      nursery_bytes_(smallest_nursery),
      budget_(std::min(smallest_nursery, limit_ / 2)),
      moves_survivors_(may_move_),
      old_allowance_(2 * smallest_old_allowance) {}

void Policy::note_allocation(size_t bytes) {
    young_bytes_ += bytes;
    allocated_since_step_ += bytes;
    allocated_since_full_ += bytes;
    largest_allocation_since_full_ = std::max(largest_allocation_since_full_, bytes);
}

bool Policy::step_due(uint64_t nanoseconds, bool is_collecting) {
    const size_t until_next_step = std::exchange(allocated_since_step_, 0);
    const double cost = young_cost() * real(young_bytes_);
    if (nanoseconds == 0 || postponed_bytes_ != 0 || cost > real(nanoseconds)) return false;
    if (is_collecting || full_collection_due() || collection_due(2 * until_next_step)) return true;
    return 2 * (cost + young_cost() * real(until_next_step)) >
           real(nanoseconds);  // or the next step would be too short
}

/// Near the limit, half of the room is left for what is promoted while marking.
size_t Policy::old_allowance() const {
    const size_t room_after_full = limit_ - std::min(limit_, old_bytes_after_full_);
    return std::min(old_allowance_, std::max(room_after_full / 2, limit_ / 32));
}

/// The old bytes beyond which marking starts.
size_t Policy::trigger_bytes() const {
    const size_t allowance = old_allowance();
    // What is promoted until the marking ends, beginning with this pause.
    const size_t runway = std::min(to_bytes(slices_for(old_work_ + handle_work_) * survival_ * real(nursery_bytes_)),
                                   allowance / allowance_per_runway);
    return old_bytes_after_full_ + allowance - runway;
}

bool Policy::full_collection_due() const {
    const size_t allowance = old_allowance();
    // Blocks count as well as bytes, because a few scattered survivors can hold many.
    return old_bytes_ > trigger_bytes() ||
           used_bytes_ > used_bytes_after_full_ + allowance + std::min(largest_nursery, allowance / 2) ||
           allocated_since_full_ / allocation_per_idle_full > std::max(old_allowance_, 2 * smallest_old_allowance) ||
           pressure_ > pressure_after_full_ + pressure_allowance();
}

bool Policy::compaction_may_help(size_t bytes) const {
    const size_t gaps = used_bytes_ - std::min(used_bytes_, old_bytes_);
    return bytes <= room() && gaps > std::min(limit_ / 16, std::max(bytes / 4, limit_ / 32) + 2 * block_size);
}

size_t Policy::pressure_allowance() const {
    return std::max({smallest_pressure_allowance, old_allowance_, pressure_after_full_});
}

Policy::Urgency Policy::add_pressure(size_t bytes) {
    pressure_ += std::min(bytes, SIZE_MAX / 4 - pressure_);
    const size_t growth = pressure_ - pressure_after_full_, allowance = pressure_allowance();
    return growth > 2 * allowance ? Urgency::overdue : growth > allowance ? Urgency::due : Urgency::none;
}

void Policy::remove_pressure(size_t bytes) {
    pressure_ -= std::min(bytes, pressure_);
    pressure_after_full_ = std::min(pressure_after_full_, pressure_);
}

Deadline Policy::deadline_of_pause(uint64_t start) const {
    return has_aim() ? start + to_bytes(real(aim_) * pause_share) : no_deadline;
}

uint64_t Policy::expected_young_nanoseconds() const { return to_bytes(young_cost() * real(young_bytes_)); }

size_t Policy::evacuated_bytes(Deadline deadline) const {
    const uint64_t start = monotonic_now() + expected_young_nanoseconds();
    return 1 + (deadline - std::min(deadline, start)) / nanoseconds_per_evacuated_byte;
}

/// Slices keep pace with allocation, so one very large array would make a long one. Returns the young bytes that they
/// need not keep pace with. There is a bound for each full collection, so that a stream of such arrays cannot outrun
/// it.
size_t Policy::excuse_outsized_allocation() {
    if (young_bytes_ <= 2 * budget_ || excused_bytes_ > old_allowance_ / 2 || room() < 4 * old_allowance_) return 0;
    excused_bytes_ += young_bytes_ - budget_;
    return young_bytes_ - budget_;
}

bool Policy::may_promote_all() const {
    return lasting_survival_ > dense_survival && survival_ > sparse_survival &&
           untraced_nurseries_ < most_untraced_nurseries && room() > 8 * nursery_bytes_ + old_allowance_;
}

void Policy::note_young_collection(const YoungPlan& plan, const YoungResult& result, uint64_t paused_at,
                                   uint64_t nanoseconds) {
    old_bytes_ = old_bytes_ + result.promoted_bytes - result.evacuated_bytes;
    untraced_nurseries_ = plan.promotes_all ? untraced_nurseries_ + 1 : 0;
    fixed_bytes_ = result.fixed_bytes;
    const size_t excused = excuse_outsized_allocation();
    if (cycle_.is_active) {
        const size_t unpaced = std::min(excused, result.promoted_bytes);
        cycle_.longest_runway += unpaced;
        cycle_.promoted_bytes += result.promoted_bytes;
        cycle_.last_promoted_bytes = result.promoted_bytes - unpaced;
        cycle_.promoted_work += result.traced_bytes;
    }
    if (result.evacuated_bytes == 0) {
        old_work_ += result.traced_bytes;
        // A few objects say little.
        if (young_bytes_ >= smallest_costly_nursery * 3 / 4 && !plan.promotes_all)
            adapt_nursery(result, paused_at, nanoseconds);
    }
    last_young_bytes_ = std::exchange(young_bytes_, 0) - excused;
    postponed_bytes_ = 0;
}

void Policy::adapt_nursery(const YoungResult& result, uint64_t paused_at, uint64_t nanoseconds) {
    survival_ = real(result.promoted_bytes) / real(young_bytes_);
    usual_survival_ = (usual_survival_ + survival_) / 2;
    lasting_survival_ += (survival_ - lasting_survival_) / 4;
    moves_survivors_ = may_move_ && std::max(survival_, usual_survival_) < sparse_survival;
    // Follows a rise at once and a fall slowly.
    const double cost = real(nanoseconds) / real(young_bytes_);
    double& estimate = young_costs_[cycle_.is_active ? 1 : 0];
    estimate = std::max(cost, (3 * estimate + cost) / 4);
    young_costs_[0] = std::max(young_costs_[0], cost / 2);  // or it would go stale in a long marking

    size_t wanted = (result.traced_bytes + result.root_bytes / 2) * allocation_per_work;
    if (paused_at > last_ended_at_ + (monotonic_now() - paused_at) * negligible_pause_ratio) wanted = 0;
    size_t largest = std::clamp(old_work_ / 2, largest_nursery_of_small_heap, largest_nursery);
    filling_cost_ += (real(paused_at - std::min(paused_at, last_ended_at_)) / real(young_bytes_) - filling_cost_) / 4;
    const size_t filled_in_shortest_run = to_bytes(real(shortest_run_nanoseconds) / std::max(filling_cost_, 1e-6));
    if (filled_in_shortest_run > largest_nursery_of_small_heap) {
        wanted = std::max(wanted, filled_in_shortest_run);
        largest = largest_nursery;
    }
    wanted = std::clamp(wanted, nursery_bytes_ - nursery_bytes_ / 8, nursery_bytes_ * 2);
    nursery_bytes_ = std::clamp(wanted, smallest_nursery, largest);
}

void Policy::note_marking_started(size_t root_bytes, size_t handle_bytes) {
    const size_t runway = std::min(std::max(old_allowance_, 2 * largest_nursery), room() / 2);
    cycle_ = {.is_active = true,
              .root_bytes = root_bytes + handle_bytes,
              .expected_work = old_work_ + std::max(2 * handle_bytes, handle_work_),
              .longest_runway = runway};
    excused_bytes_ = 0;
}

bool Policy::is_worth_helpers() const { return cycle_.expected_work >= least_work_for_helpers; }

size_t Policy::work_left() const {
    return std::max(cycle_.expected_work - std::min(cycle_.expected_work, cycle_.work_done), cycle_.expected_work / 32);
}

double Policy::slices_for(size_t work) const {
    return has_aim() ? std::max(1.0, real(work) / (marking_speed_ * real(aim_) * slice_share)) : 1;
}

/// The quota is what keeps the heap from outgrowing the collector, whatever the aim. Helpers join only a marking that
/// is behind: the pause must wait for one that loses its processor.
Slice Policy::plan_slice(Deadline deadline, bool is_marking) const {
    if (!is_marking) {
        const double share = real(last_young_bytes_) / real(limit_ - std::min(limit_, used_bytes_) + 1);
        return {.deadline = deadline,
                .quota = std::max(2 * last_young_bytes_, to_bytes(4 * share * real(used_bytes_)))};
    }
    const size_t before = cycle_.promoted_bytes - cycle_.last_promoted_bytes;
    const size_t runway = cycle_.longest_runway - std::min(cycle_.longest_runway, before);
    if (cycle_.last_promoted_bytes >= runway) return {.uses_helpers = is_worth_helpers()};
    const size_t quota = to_bytes(real(work_left()) * real(cycle_.last_promoted_bytes) / real(runway));
    const bool is_behind = !has_aim() || slices_for(quota) > 1.5 || paced_nursery() < smallest_paced_nursery / 2;
    // Much of the expected work may be dead.
    const bool is_long = std::max(last_work_, cycle_.work_done) >= least_work_for_helpers;
    return {.deadline = deadline, .quota = std::max(quota, smallest_quota), .uses_helpers = is_behind && is_long};
}

void Policy::note_slice(size_t work, uint64_t nanoseconds) {
    cycle_.work_done += work;
    if (work > 2 * smallest_quota) marking_speed_ += (real(work) / real(nanoseconds + 1) - marking_speed_) / 4;
}

/// The old generation may grow in proportion to the work of this full collection before the next, which amortises that
/// work. Arrays without references cost nothing to mark, so a heap of mostly such arrays stays much closer to its live
/// size.
void Policy::note_marking_finished(size_t marked_bytes, size_t traced_bytes, size_t handle_work) {
    old_bytes_ = old_bytes_after_full_ = marked_bytes + cycle_.promoted_bytes;
    last_work_ = traced_bytes;
    handle_work_ = handle_work;
    old_work_ = traced_bytes + cycle_.promoted_work;
    const size_t work = traced_bytes + cycle_.root_bytes;
    // A small heap may grow by more, but shares that room with the part of the nursery that does not survive.
    const size_t shared = std::min(2 * work, largest_shared_room);
    const size_t nursery = std::min(shared, to_bytes(real(nursery_bytes_) * std::max(1 - usual_survival_, 0.0)));
    const size_t goal = old_bytes_ + std::max(work - work / 4, shared - nursery);
    // The goal lags a little, so that marking at a peak of short-lived objects does not set the heap's size.
    old_goal_ = std::clamp((3 * old_goal_ + goal) / 4, goal - std::min(goal, longest_lag), goal);
    old_allowance_ =
        std::max({smallest_old_allowance, old_goal_ - std::min(old_goal_, old_bytes_), work / 2, old_bytes_ / 8});
    allocated_since_full_ = 0;
    largest_recent_allocation_ = std::exchange(largest_allocation_since_full_, 0);
    pressure_after_full_ = pressure_;
    cycle_ = {};
}

/// Pauses come often enough that slices within the aim finish the marking on its runway.
size_t Policy::paced_nursery() const {
    size_t runway = std::min(old_allowance() / allowance_per_runway, cycle_.longest_runway);
    runway -= std::min(runway, cycle_.promoted_bytes);
    runway = std::max(runway, (cycle_.longest_runway - std::min(cycle_.longest_runway, cycle_.promoted_bytes)) / 8);
    return to_bytes(real(runway) / slices_for(work_left()) / std::max(survival_, 0.01));
}

void Policy::note_pause_ended(size_t used_bytes, bool is_sweeping) {
    used_bytes_ = used_bytes;
    size_t budget = nursery_bytes_, smallest = smallest_paced_nursery;
    if (has_aim()) {
        const auto collected_in = [&](double share) {
            return to_bytes(real(aim_) * share / std::max(young_cost(), 1e-6));
        };
        const double cached = std::min(1.0, real(largest_cached_heap) / real(old_work_ + 1));
        const double margin = cycle_.is_active || is_sweeping ? 0 : (young_share - young_share_while_marking) * cached;
        budget = std::min(budget, collected_in(young_share_while_marking + margin));
        // Dense survivors gain from a larger nursery, whereas scattered stores cost the same in any.
        if (moves_survivors_)
            smallest = std::clamp(collected_in(young_share_of_smallest_nursery), smallest_costly_nursery, smallest);
        if (cycle_.is_active) budget = std::min(budget, paced_nursery());
        if (!cycle_.is_active && slices_for(old_work_) > 2) {
            // Marking would start late after a whole nursery of survivors.
            const size_t trigger = trigger_bytes(), left = trigger - std::min(trigger, old_bytes_);
            budget = std::min(budget, smallest_paced_nursery + to_bytes(real(left) / std::max(usual_survival_, 0.01)));
        }
        if (is_sweeping) budget = std::min(budget, budget_);  // little can be reused until that ends
    }
    // With many threads or deep stacks, more pauses would be hardly any shorter.
    smallest = std::max(smallest, std::min(2 * fixed_bytes_, smallest_nursery));
    // Near the limit, young collections must still come before the heap is full.
    budget_ = std::min(std::max(budget, smallest), std::max(room() / 2, 2 * block_size));
    last_ended_at_ = monotonic_now();
}

size_t Policy::prepared_bytes() const {
    const size_t work = std::max(old_work_ + handle_work_, cycle_.expected_work);
    if (!has_aim() || work < least_work_for_prepared_memory) return 0;
    return budget_ + std::min(old_work_ / 16, 32 * mebibyte);
}

size_t Policy::reserve_bytes() const {
    // The margin keeps a heap whose size wavers from giving back pages and faulting them in again.
    const size_t needed = nursery_bytes_ + old_allowance_ + largest_recent_allocation_;
    return std::min(needed + std::min(needed, largest_nursery), limit_ - std::min(limit_, used_bytes_after_full_));
}

}  // namespace kiln::gc
