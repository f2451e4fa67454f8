#pragma once

#include <kiln/bench.hpp>
#include <kiln/runtime.hpp>

// Times C# methods, as `kiln bench` does; docs/benchmarking.md is the manual.

namespace kiln::bench {

/// For methods that have none of BenchmarkDotNet's attributes.
struct MethodOptions {
    /// Each is read by its parameter type's `Parse`.
    std::vector<std::string> arguments{};
    /// The name of a method to call once, untimed, before the others; on the same instance, if it belongs to their
    /// class.
    std::string setup{};
};

/// One method, with one set of values.
class Benchmark {
public:
    /// Leaves time for the JIT, and does not pin the thread, since the threads that it starts would inherit that.
    static constexpr Options usual_options{.warmup = Seconds(0.5), .pin = false};

    /// "Sorting.Quick(3) Size=1000".
    std::string name() const;
    /// Benchmarks of one group differ only in their method, and are compared with the one that is its baseline.
    std::string group() const;
    bool is_baseline() const;

    /// Sets it up, times it and cleans up. The calls are made by a loop in managed code, which awaits each task.
    Result measure(const Options& options = usual_options) const;

private:
    template <class>
    friend struct kiln::detail::Bridge;
    friend std::vector<Benchmark> find_benchmarks(Runtime&, const Assembly&, std::string_view, const MethodOptions&);
    explicit Benchmark(Object object) : object_(std::move(object)) {}

    Object object_;
};

/// The methods marked `[Benchmark]` that match a pattern of `inspect::compile`, or if there are none, the other matches
/// that can be called. An empty pattern stands for all the marked ones. It needs the .NET SDK the first time.
std::vector<Benchmark> find_benchmarks(Runtime& runtime, const Assembly& assembly, std::string_view pattern = {},
                                       const MethodOptions& options = {});

}  // namespace kiln::bench

#ifdef KILN_SHARED
#include <kiln/detail/bridge/benchmarks.hpp>
#endif
