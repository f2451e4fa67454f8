// What happens while the world is stopped: a young collection, and then as much of a full one as is called for.

#include <algorithm>

#include "gc/allocator.hpp"
#include "gc/heap_state.hpp"
#include "gc/verify.hpp"
#include "gc/young_collection.hpp"

namespace kiln::gc {
namespace {

using Moves = FullCollection::Moves;
using Phase = FullCollection::Phase;
using Purpose = Roots::Purpose;

/// Enough that a program which asks for collections often does not fault its nursery in each time.
constexpr size_t bytes_kept_on_request = size_t{2} << 20;

/// Evacuating passes the limit by up to this much, and a sixteenth of the limit, until the blocks left are freed.
constexpr size_t largest_batch = size_t{8} << 20;

constexpr uint64_t shortest_timed_by_thread = 50'000;

class PauseWork {
public:
    PauseWork(HeapState& heap, const PauseRequest& request, uint64_t start)
        : heap_(heap),
          full_(heap.full),
          policy_(heap.policy),
          request_(request),
          stress_(heap.options.stress_interval != 0),
          pause_{.cause = request.cause, .number = heap.pause_count + 1, .started_at = start} {}

    void run() {
        if (stress_) verify_barriers(heap_.space);
        heap_.pause_count = pause_.number;
        policy_.set_limit(heap_.space.limit());
        if (request_.effort == Effort::young) {
            collect(Roots(heap_, purpose_of({})), {});
        } else if (request_.effort != Effort::paced || (!policy_.has_aim() && is_full_due() && !is_step())) {
            run_whole();
        } else {
            run_paced();
        }
        policy_.note_pause_ended(heap_.space.used_bytes(),
                                 full_.phase() == Phase::sweeping || full_.phase() == Phase::remembering);
        if (request_.effort == Effort::paced) prepare_memory();
        if (stress_) {
            verify_marks(heap_.space);
            verify_roots(heap_.space, heap_.handles, heap_.finalization);
            heap_.stressed_bytes += heap_.space.used_bytes();
        }
        record();
    }

    /// Once the world runs again.
    void report() {
        if (queued_finalizers_ != 0) heap_.embedder.finalizers_ready();
        heap_.embedder.pause_ended(pause_);
        if (error_) std::rethrow_exception(error_);
    }

private:
    bool is_step() const { return request_.cause == Pause::Cause::step; }

    bool is_full_due() const {
        if (full_.phase() == Phase::marking || full_.phase() == Phase::sweeping) return false;
        return policy_.full_collection_due() || (stress_ && full_.phase() == Phase::idle && random(0) % 2 == 0);
    }

    Moves moves() const {
        if (!heap_.options.moves) return Moves::none;
        return stress_ ? Moves::all : request_.effort == Effort::compacting ? Moves::compacting : Moves::sparse;
    }

    /// For stress. A run can be repeated, since this depends only on the number of the pause.
    size_t random(uint64_t purpose) const { return hash_mix(hash_mix(pause_.number, purpose), 1) >> 8; }

    Purpose purpose_of(const YoungPlan& plan) const {
        if (full_.phase() == Phase::marking) return Purpose::continued_marking;
        return plan.evacuated_bytes != 0 ? Purpose::evacuation : Purpose::young_collection;
    }

    void run_paced() {
        const bool starts = is_full_due();
        const Deadline deadline = std::min(request_.deadline, policy_.deadline_of_pause(pause_.started_at));
        YoungPlan plan;
        if (full_.phase() != Phase::marking && !full_.evacuation().has_candidates() && !starts)
            plan.promotes_all = stress_ ? random(4) % 8 == 0 : policy_.may_promote_all();
        if (full_.phase() == Phase::evacuating && !starts) {
            plan.evacuated_bytes = stress_ ? 1 + random(1) % (4 * policy_.old_bytes() + 1)
                                           : std::min(batch_bytes(), policy_.evacuated_bytes(deadline));
        }
        const Roots roots(heap_, starts ? Purpose::new_marking : purpose_of(plan));
        collect(roots, plan);
        if (!starts && policy_.has_aim() && is_full_due()) {
            // The survivors have made it due, and waiting would take room for another nursery.
            const Roots all_roots(heap_, Purpose::new_marking);
            full_.start(all_roots, moves());
            return work_on_full(all_roots, deadline);
        }
        if (starts) full_.start(roots, moves());
        if (full_.phase() != Phase::idle) work_on_full(roots, deadline);
    }

    void work_on_full(const Roots& roots, Deadline deadline) {
        Slice slice = policy_.plan_slice(deadline, full_.phase() == Phase::marking);
        if (stress_)
            slice = {.deadline = 0,
                     .quota = 1 + random(2) % (policy_.old_bytes() + 1),
                     .ends_with_stage = random(3) % 2 == 0};
        advance(roots, slice);
    }

    void run_whole() {
        {
            const Roots roots(heap_, Purpose::new_marking);
            queued_finalizers_ += full_.abandon(roots);
            collect(roots, {.defers_finalization = true});
            full_.start(roots, moves());
            advance(roots, {.uses_helpers = policy_.is_worth_helpers()});
        }
        while (full_.phase() == Phase::evacuating) {
            const Roots roots(heap_, Purpose::evacuation);
            collect(roots, {.evacuated_bytes = batch_bytes()});
            advance(roots, {});
        }
    }

    size_t batch_bytes() const { return std::clamp(heap_.space.limit() / 16, block_size, largest_batch); }

    void collect(const Roots& roots, const YoungPlan& plan) {
        // Losing the processor says nothing of the next one's cost, but the thread's own clock is slow to read.
        const auto clock =
            policy_.expected_young_nanoseconds() < shortest_timed_by_thread ? monotonic_now : thread_cpu_nanoseconds;
        const uint64_t start = clock();
        const YoungResult result = collect_young(heap_, roots, plan);
        policy_.note_young_collection(plan, result, pause_.started_at, clock() - start);
        pause_.promoted_bytes += result.promoted_bytes - std::min(result.promoted_bytes, result.evacuated_bytes);
        pause_.moved_bytes += result.moved_bytes;
        queued_finalizers_ += result.queued_finalizers;
        if (result.embedder_error) error_ = result.embedder_error;
    }

    void advance(const Roots& roots, const Slice& slice) {
        const bool is_request = request_.cause == Pause::Cause::request;
        const FullCollection::Progress progress =
            full_.advance(roots, slice, is_request ? std::optional(bytes_kept_on_request) : std::nullopt);
        pause_.worked_on_full = true;
        pause_.finished_full |= progress.finished_marking;
        queued_finalizers_ += progress.queued_finalizers;
        if (progress.error) error_ = progress.error;
    }

    /// A fault on a large page can take milliseconds, so a helper takes those of the memory that is needed next.
    void prepare_memory() {
        const size_t bytes = policy_.prepared_bytes();
        if (bytes == 0 || full_.phase() == Phase::releasing || heap_.helpers.count() == 0) return;
        const Space& space = heap_.space;
        const Range range = heap_.space.take_unwritten(bytes);
        if (range.empty()) return;
        auto touch = [&](void* start, size_t size) {
            heap_.helpers.touch_later({static_cast<char*>(start), static_cast<char*>(start) + size});
        };
        for (const MarkBits* marks : {&space.old(), &space.traced()})
            touch(marks->word_of(range.start), range.size() / 64);
        // The table may wrap around.
        const size_t card = space.cards().index_of(range.start);
        touch(space.cards().cards + card, std::min(range.size() / card_size, space.cards().card_mask - card));
        touch(range.start, range.size());
    }

    void record() {
        pause_.old_bytes = policy_.old_bytes();
        pause_.used_bytes = heap_.space.used_bytes();
        pause_.nanoseconds = monotonic_now() - pause_.started_at;
        Statistics& statistics = heap_.statistics;
        Statistics::Pauses& pauses = pause_.finished_full ? statistics.full : statistics.young;
        ++pauses.count;
        pauses.total_nanoseconds += pause_.nanoseconds;
        pauses.longest_nanoseconds = std::max(pauses.longest_nanoseconds, pause_.nanoseconds);
        (pause_.finished_full ? statistics.last_full : statistics.last_young) = {
            statistics.young.count + statistics.full.count, pause_.nanoseconds,
            pause_.finished_full ? pause_.old_bytes : pause_.promoted_bytes, pause_.old_bytes, pause_.used_bytes};
        heap_.allocated_bytes_at_collection = heap_.allocated_bytes();
    }

    HeapState& heap_;
    FullCollection& full_;
    Policy& policy_;
    const PauseRequest request_;
    const bool stress_;
    Pause pause_;
    size_t queued_finalizers_ = 0;
    std::exception_ptr error_;  ///< Thrown only when the heap is in order again.
};

}  // namespace

void HeapState::pause(const PauseRequest& request) {
    uint64_t start = monotonic_now();
    for (; !embedder.stop_world(); start = monotonic_now()) {
        if (request.effort == Effort::paced) return;
    }
    PauseWork work(*this, request, start);
    {
        StoppedWorld world{embedder};
        std::lock_guard lock(mutex);
        work.run();
    }
    work.report();
}

uint64_t HeapState::allocated_bytes() const {
    uint64_t total = orphaned_bytes;
    for (const Allocator* allocator : allocators) total += allocator->published_bytes();
    return total;
}

}  // namespace kiln::gc
