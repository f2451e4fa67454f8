// Times batches of calls. The result is a mean, not a median, because what happens only now and then, such as a
// collection, is part of the cost.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "bench/sampler.hpp"

namespace kiln::bench {
namespace {

// In nanoseconds.
constexpr double batch_time = 4e6;
constexpr double settling_window = 5e7;
/// A preempted batch that is shorter than this is dropped, since the switch itself would be much of its time.
constexpr double shortest_correctable = 5e5;
constexpr double clock_slack = 5'000;

constexpr size_t least_samples = 3;
constexpr size_t most_samples = 100'000;
constexpr double most_calls = 1 << 30;
constexpr double settled = 0.1;
constexpr double imprecise = 0.1;

/// Student's t at 95%, to within a few per cent.
double t_factor(size_t samples) {
    const auto freedom = static_cast<double>(samples - 1);
    return 1.96 + 2.4 / freedom + 4.4 / (freedom * freedom);
}

Estimate estimate_mean(std::span<const double> values) {
    const auto count = static_cast<double>(values.size());
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    const double error = t_factor(values.size()) * std::sqrt(squares / (count - 1) / count);
    return {std::max(mean, 0.0), std::max(mean - error, 0.0), std::max(mean + error, 0.0)};
}

class CallSampler {
public:
    CallSampler(const Calls& calls, Instruments& instruments, const Options& options)
        : calls_(calls), instruments_(instruments), options_(options) {}

    Result run() {
        warm_up();
        const double end = now() + options_.duration.count() * 1e9;
        while (samples_.size() < least_samples || (now() < end && samples_.size() < most_samples)) take_sample();
        return summarise();
    }

private:
    struct Batch {
        double nanoseconds = 0;
        bool is_usable = true;
        uint64_t bytes = 0;
    };

    double now() const { return static_cast<double>(instruments_.nanoseconds() - start_); }
    uint64_t allocated() const { return calls_.allocated ? calls_.allocated() : 0; }

    Batch time(const std::function<void(uint64_t)>& run) const {
        const uint64_t bytes = allocated();
        const ProcessorUse before = instruments_.processor_use();
        const double start = now();
        run(count_);
        const double wall = now() - start;
        const ProcessorUse after = instruments_.processor_use();
        const auto own = static_cast<double>(after.process_nanoseconds - before.process_nanoseconds);
        const bool was_preempted = after.waits == before.waits && wall > own + clock_slack;
        return {was_preempted ? own : wall, !was_preempted || own >= shortest_correctable, allocated() - bytes};
    }

    Batch time_subject() const {
        if (calls_.before) calls_.before();
        const Batch batch = time(calls_.run);
        if (calls_.after) calls_.after();
        return batch;
    }

    /// Fits the count of calls to `batch_time`. False if it was too far off for the batch to say much.
    bool adjust_count(double nanoseconds) {
        if (calls_.before || calls_.after) return true;
        const double factor = std::min(batch_time / std::max(nanoseconds, 1.0), 8.0);
        const auto fitting = static_cast<uint64_t>(std::clamp(static_cast<double>(count_) * factor, 1.0, most_calls));
        return std::exchange(count_, fitting) * 2 >= fitting;
    }

    /// Runs for the least time, and then until the cost has stopped falling, as it does when a JIT catches up.
    void warm_up() {
        const double earliest = now() + options_.warmup.count() * 1e9;
        const double latest = earliest + options_.duration.count() * 1e9;
        double window_end = now() + settling_window, window_time = 0, window_calls = 0, last_cost = 0;
        for (bool is_falling = false;;) {
            time(calls_.run_empty);
            const double nanoseconds = time_subject().nanoseconds;
            window_time += nanoseconds;
            window_calls += static_cast<double>(count_);
            const bool fits = adjust_count(nanoseconds);
            if (now() >= window_end) {
                const double cost = window_time / window_calls;
                is_falling = cost < last_cost * (1 - settled);
                last_cost = cost;
                window_end = now() + settling_window;
                window_time = window_calls = 0;
            }
            if (fits && now() >= (is_falling ? latest : earliest)) return;
        }
    }

    void take_sample() {
        const Batch empty = time(calls_.run_empty);
        const Batch batch = time_subject();
        if (static_cast<double>(cycle_ticks_.size()) * batch_time <= now()) calibrate();
        // The limit ends sampling even on a machine that preempts every batch.
        if ((!empty.is_usable && batch.nanoseconds < shortest_correctable) || !batch.is_usable) {
            if (++discarded_ < most_samples) return;
        }
        const double executions = static_cast<double>(count_) * static_cast<double>(calls_.operations);
        samples_.push_back((batch.nanoseconds - empty.nanoseconds) / executions);
        bytes_ += (static_cast<double>(batch.bytes) - static_cast<double>(empty.bytes)) / executions;
    }

    void calibrate() {
        Subject& additions = instruments_.additions();
        const Subject::Shape shape = additions.shape();
        uint64_t best[2] = {UINT64_MAX, UINT64_MAX};
        for (int i = 0; i < 2 * shape.repeats; ++i)
            best[i % 2] = std::min(best[i % 2], additions.run(i % 2 != 0, shape.max_iterations));
        cycle_ticks_.push_back((static_cast<double>(best[1]) - static_cast<double>(best[0])) /
                               static_cast<double>(shape.executions * shape.max_iterations));
    }

    Result summarise() {
        std::sort(cycle_ticks_.begin(), cycle_ticks_.end());
        const double tick = now() / static_cast<double>(instruments_.ticks() - start_ticks_);
        const double cycle = std::max(estimate(cycle_ticks_).value * tick, 1e-3);
        Result result{.ns = estimate_mean(samples_), .discarded = discarded_, .is_mean = true};
        for (const double sample : samples_) result.samples.push_back(sample / cycle);
        std::sort(result.samples.begin(), result.samples.end());
        result.cycles = estimate_mean(result.samples);
        if (calls_.allocated) result.allocated_bytes = std::max(bytes_ / static_cast<double>(samples_.size()), 0.0);
        if (uncertainty(result.ns) > imprecise)
            result.noise = fmt::format("the samples leave the mean uncertain by {:.0f}%", 100 * uncertainty(result.ns));
        return result;
    }

    const Calls& calls_;
    Instruments& instruments_;
    const Options& options_;
    const uint64_t start_ = instruments_.nanoseconds();
    const uint64_t start_ticks_ = instruments_.ticks();
    uint64_t count_ = 1;           // of calls in a batch
    std::vector<double> samples_;  // in nanoseconds for each execution
    std::vector<double> cycle_ticks_;
    double bytes_ = 0;  // summed over the samples
    size_t discarded_ = 0;
};

}  // namespace

Result sample_calls(const Calls& calls, Instruments& instruments, const Options& options) {
    return CallSampler(calls, instruments, options).run();
}

}  // namespace kiln::bench
