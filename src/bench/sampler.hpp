#pragma once

#include <kiln/bench.hpp>

#include "os/core_timing.hpp"

namespace kiln::bench {

/// Work that runs in a short and a long version. They differ only in the executions that the long one adds, so the
/// difference in their cost is free of all overhead.
class Subject {
public:
    struct Shape {
        uint64_t executions;  ///< That the long version adds in each iteration.
        uint64_t max_iterations;
        uint64_t target_ticks;  ///< How much longer the long version should take.
        int repeats;            ///< A sample is the best of this many runs.
    };

    virtual ~Subject() = default;
    virtual Shape shape() const = 0;

    /// Returns the ticks taken.
    virtual uint64_t run(bool is_long, uint64_t iterations) = 0;
};

/// What the sampler reads from the machine.
class Instruments {
public:
    virtual ~Instruments() = default;

    /// Dependent additions, which take one cycle each on every x86.
    virtual Subject& additions() = 0;
    /// Dependent multiplications, which take some whole number of cycles. When the two chains disagree, the core is
    /// being shared or is changing speed.
    virtual Subject& multiplications() = 0;
    /// Independent no-ops, which fill the core's whole width and so slow down when its other thread is busy.
    virtual Subject& nops() = 0;

    /// Always 0 where there is no counter.
    virtual uint64_t cycles() = 0;
    virtual uint64_t ticks() = 0;
    virtual uint64_t nanoseconds() = 0;
    virtual uint64_t thread_nanoseconds() = 0;
    virtual ProcessorUse processor_use() = 0;
};

/// Warms up, samples and summarises.
Result sample(Subject& subject, Instruments& instruments, const Options& options);

/// The same for `measure_calls`, which times batches of calls and takes their mean.
Result sample_calls(const Calls& calls, Instruments& instruments, const Options& options);

/// Half the confidence interval, relative to the value, or to 1 if the value is smaller.
double uncertainty(Estimate estimate);

/// `values` are sorted, and there is at least one.
Estimate estimate(std::span<const double> values);

}  // namespace kiln::bench
