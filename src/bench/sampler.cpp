#include "bench/sampler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace kiln::bench {
namespace {

constexpr size_t least_samples = 5;
constexpr size_t least_quiet_samples = 15;
constexpr size_t enough_samples = 400;
constexpr size_t most_samples = 100'000;
constexpr double chain_tolerance = 0.015;
constexpr double precise = 0.005;
constexpr double imprecise = 0.05;
constexpr double settled = 0.02;

struct Cost {
    double ticks = std::numeric_limits<double>::infinity();
    double cycles = std::numeric_limits<double>::infinity();
};

/// Keeps the best costs of a subject's two versions: interruptions only ever add.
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

struct Samples {
    std::vector<double> cycles;
    std::vector<double> ticks;

    size_t size() const { return cycles.size(); }

    void add(Cost cost) {
        cycles.push_back(cost.cycles);
        ticks.push_back(cost.ticks);
    }
};

/// Half the interval, as a share of the value; of one cycle, for anything cheaper.
double uncertainty(Estimate cycles) { return (cycles.high - cycles.low) / 2 / std::max(cycles.value, 1.0); }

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
          start_(instruments) {}

    Result run() {
        warm_up(multiplications_, 0);
        // A counter that is absent, or shared out among too many users, does not find that an addition takes a cycle.
        has_counter_ = std::abs(warm_up(additions_, 0).cycles - 1) < 0.25;
        warm_up(subject_, options_.warmup_seconds);
        double end = seconds() + options_.seconds;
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
        double latest = earliest + options_.seconds / 4;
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
        all_.add(cost);
        if (!descheduled && cycle > 0 && std::abs(latency / std::round(latency) - 1) < chain_tolerance)
            quiet_.add(cost);
    }

    bool is_precise() {
        if (quiet_.size() < next_check_) return false;
        next_check_ += enough_samples;
        return uncertainty(estimate(quiet_.cycles)) < precise;
    }

    Result summarise() {
        bool trusted = quiet_.size() >= std::min(least_quiet_samples, all_.size() / 2 + 1);
        Samples& used = trusted ? quiet_ : all_;
        Moment end(instruments_);
        double tick =
            static_cast<double>(end.nanoseconds - start_.nanoseconds) / static_cast<double>(end.ticks - start_.ticks);
        Estimate ticks = estimate(used.ticks);

        Result result{.cycles = estimate(used.cycles),
                      .ns = {ticks.value * tick, ticks.low * tick, ticks.high * tick},
                      .samples = used.cycles,
                      .discarded = all_.size() - used.size(),
                      .clock = has_counter_ ? Clock::counter : Clock::calibrated};
        if (!trusted) {
            result.noise = fmt::format("the core was busy with other work during {} of {} samples",
                                       all_.size() - quiet_.size(), all_.size());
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
    Moment start_;
    bool has_counter_ = false;
    Samples all_;
    Samples quiet_;
    size_t next_check_ = enough_samples;
};

}  // namespace

Estimate estimate(std::vector<double>& values) {
    std::sort(values.begin(), values.end());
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
