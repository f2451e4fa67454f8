#include "bench/sampler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace kiln::bench {
namespace {

constexpr size_t least_samples = 5;
constexpr size_t least_quiet_samples = 15;
constexpr size_t enough_quiet_samples = 200;
constexpr size_t most_samples = 100'000;
constexpr double chain_tolerance = 0.02;
constexpr double width_tolerance = 0.04;
constexpr double precise = 0.005;
constexpr double imprecise = 0.05;
constexpr double settled = 0.02;

struct Cost {
    double ticks = std::numeric_limits<double>::infinity();
    double cycles = std::numeric_limits<double>::infinity();
};

/// Keeps the minimum cost of each of a subject's two versions, since interruptions only ever add time.
class Probe {
public:
    Probe(Subject& subject, Instruments& instruments)
        : subject_(subject), instruments_(instruments), shape_(subject.shape()) {}

    int repeats() const { return shape_.repeats; }

    void run() {
        for (bool is_long : {false, true}) {
            uint64_t before = instruments_.cycles();
            auto ticks = static_cast<double>(subject_.run(is_long, iterations_));
            auto cycles = static_cast<double>(instruments_.cycles() - before);
            best_[is_long] = {std::min(best_[is_long].ticks, ticks), std::min(best_[is_long].cycles, cycles)};
        }
    }

    /// The cost of one execution in the runs since the last call.
    Cost take() {
        auto executions = static_cast<double>(shape_.executions * iterations_);
        Cost cost{(best_[1].ticks - best_[0].ticks) / executions, (best_[1].cycles - best_[0].cycles) / executions};
        best_[0] = best_[1] = {};
        return cost;
    }

    /// Runs once more, and lengthens the runs if they are too short to time. False if they were not.
    bool lengthen(Cost& cost) {
        for (int i = 0; i < shape_.repeats; ++i) run();
        cost = take();
        double ticks = cost.ticks * static_cast<double>(shape_.executions * iterations_);
        if (ticks >= static_cast<double>(shape_.target_ticks) || iterations_ >= shape_.max_iterations) return false;
        iterations_ = std::min(2 * iterations_, shape_.max_iterations);
        return true;
    }

private:
    Subject& subject_;
    Instruments& instruments_;
    Subject::Shape shape_;
    uint64_t iterations_ = 1;
    Cost best_[2];
};

struct Sample {
    Cost cost;
    bool steady;        ///< The thread kept the core, and the two chains agreed.
    double nop_cycles;  ///< Rises when the core's other thread is busy.
};

/// The samples during which nothing else seems to have used the core.
std::vector<Sample> quiet_among(std::vector<Sample> samples) {
    std::erase_if(samples, [](const Sample& sample) { return !sample.steady; });
    if (samples.empty()) return samples;
    auto nearly_best = samples.begin() + static_cast<ptrdiff_t>(samples.size() / 100);  // the very best may be a fluke
    std::nth_element(samples.begin(), nearly_best, samples.end(),
                     [](const Sample& a, const Sample& b) { return a.nop_cycles < b.nop_cycles; });
    double limit = nearly_best->nop_cycles * (1 + width_tolerance);
    std::erase_if(samples, [&](const Sample& sample) { return sample.nop_cycles > limit; });
    return samples;
}

std::vector<double> column(const std::vector<Sample>& samples, double Cost::*unit) {
    std::vector<double> values;
    for (const Sample& sample : samples) values.push_back(sample.cost.*unit);
    std::sort(values.begin(), values.end());
    return values;
}

/// Both clocks at one moment.
struct Moment {
    explicit Moment(Instruments& instruments) {
        uint64_t narrowest = UINT64_MAX;
        for (int attempt = 0; attempt < 5; ++attempt) {  // any one may be interrupted
            uint64_t before = instruments.ticks();
            uint64_t now = instruments.nanoseconds();
            uint64_t width = instruments.ticks() - before;
            if (width >= narrowest) continue;
            narrowest = width;
            ticks = before + width / 2;
            nanoseconds = now;
        }
    }

    uint64_t ticks = 0;
    uint64_t nanoseconds = 0;
};

class Sampler {
public:
    Sampler(Subject& subject, Instruments& instruments, const Options& options)
        : instruments_(instruments),
          options_(options),
          subject_(subject, instruments),
          additions_(instruments.additions(), instruments),
          multiplications_(instruments.multiplications(), instruments),
          nops_(instruments.nops(), instruments),
          start_(instruments) {}

    Result run() {
        warm_up(multiplications_, 0);
        warm_up(nops_, 0);
        // Trust the cycle counter only if it measures one cycle for an addition. It does not if it is absent or
        // multiplexed.
        has_counter_ = std::abs(warm_up(additions_, 0).cycles - 1) < 0.25;
        warm_up(subject_, options_.warmup.count());
        double end = seconds() + options_.duration.count();
        while (all_.size() < least_samples || (seconds() < end && all_.size() < most_samples && !is_precise())) {
            take_sample();
        }
        return summarise();
    }

private:
    double seconds() const { return static_cast<double>(instruments_.nanoseconds() - start_.nanoseconds) * 1e-9; }

    /// Runs until the cost has stopped falling, and returns it.
    Cost warm_up(Probe& probe, double least_seconds) const {
        constexpr int steady_rounds = 8;
        double earliest = seconds() + least_seconds;
        double latest = earliest + options_.duration.count() / 4;
        Cost best;
        int steady = 0;
        for (bool first = true;; first = false) {
            Cost cost;
            bool lengthened = probe.lengthen(cost);
            if (lengthened) best = {};
            steady = lengthened || cost.ticks < best.ticks * (1 - settled) ? 0 : steady + 1;
            if (!lengthened && cost.ticks < best.ticks) best = cost;
            double now = seconds();
            if (!first && !lengthened && now >= earliest && (steady >= steady_rounds || now >= latest)) return best;
        }
    }

    void take_sample() {
        uint64_t wall = instruments_.nanoseconds();
        uint64_t own = instruments_.thread_nanoseconds();
        for (int i = 0; i < std::max(additions_.repeats(), subject_.repeats()); ++i) {
            additions_.run();
            nops_.run();
            if (i < subject_.repeats()) subject_.run();
            multiplications_.run();
        }
        own = instruments_.thread_nanoseconds() - own;
        wall = instruments_.nanoseconds() - wall;
        constexpr uint64_t clock_slack = 5'000;
        bool descheduled = wall > own + own / 50 + clock_slack;

        double cycle = additions_.take().ticks;
        double latency = multiplications_.take().ticks / cycle;
        Cost cost = subject_.take();
        if (!has_counter_) cost.cycles = cycle > 0 ? cost.ticks / cycle : 0;
        bool chains_agree = cycle > 0 && std::abs(latency / std::round(latency) - 1) < chain_tolerance;
        all_.push_back({cost, chains_agree && !descheduled, nops_.take().ticks / cycle});
    }

    bool is_precise() {
        if (all_.size() < next_check_) return false;
        next_check_ += next_check_ / 4;
        std::vector<double> cycles = column(quiet_among(all_), &Cost::cycles);
        return cycles.size() >= enough_quiet_samples && uncertainty(estimate(cycles)) < precise;
    }

    Result summarise() const {
        std::vector<Sample> quiet = quiet_among(all_);
        size_t needed = std::max(std::min(least_quiet_samples, all_.size() / 2 + 1), all_.size() / 10);
        bool trusted = quiet.size() >= needed;
        // Prefer the quiet samples, even if there are fewer than were wanted.
        const std::vector<Sample>& used = quiet.size() >= std::min(needed, least_samples) ? quiet : all_;
        Moment end(instruments_);
        double tick =
            static_cast<double>(end.nanoseconds - start_.nanoseconds) / static_cast<double>(end.ticks - start_.ticks);
        Estimate ticks = estimate(column(used, &Cost::ticks));
        std::vector<double> cycles = column(used, &Cost::cycles);

        Result result{.cycles = estimate(cycles),
                      .ns = {ticks.value * tick, ticks.low * tick, ticks.high * tick},
                      .samples = cycles,
                      .discarded = all_.size() - used.size(),
                      .clock = has_counter_ ? Clock::counter : Clock::calibrated};
        if (!trusted) {
            result.noise = fmt::format("the core was busy with other work during {} of {} samples",
                                       all_.size() - quiet.size(), all_.size());
        } else if (uncertainty(result.cycles) > imprecise) {
            result.noise =
                fmt::format("the samples leave the median uncertain by {:.0f}%", 100 * uncertainty(result.cycles));
        }
        return result;
    }

    Instruments& instruments_;
    const Options& options_;
    Probe subject_;
    Probe additions_;
    Probe multiplications_;
    Probe nops_;
    Moment start_;
    bool has_counter_ = false;
    std::vector<Sample> all_;
    size_t next_check_ = 2 * enough_quiet_samples;
};

}  // namespace

double uncertainty(Estimate estimate) { return (estimate.high - estimate.low) / 2 / std::max(estimate.value, 1.0); }

Estimate estimate(std::span<const double> values) {
    size_t count = values.size();
    // The number of samples below the true median is binomial, whatever their distribution.
    double rank = (static_cast<double>(count) - 1.96 * std::sqrt(static_cast<double>(count))) / 2;
    auto low = static_cast<size_t>(std::max(rank - 1, 0.0));
    auto cost = [](double value) { return std::max(value, 0.0); };  // a difference of timings can dip below zero
    return {cost((values[(count - 1) / 2] + values[count / 2]) / 2), cost(values[low]), cost(values[count - 1 - low])};
}

Result sample(Subject& subject, Instruments& instruments, const Options& options) {
    return Sampler(subject, instruments, options).run();
}

}  // namespace kiln::bench
