#pragma once

// What <kiln/benchmarks.hpp> leaves to the library; see <kiln/detail/bridge.hpp>.

#include <kiln/benchmarks.hpp>
#include <kiln/detail/bridge/runtime.hpp>

template <>
struct kiln::detail::Bridge<kiln::bench::Benchmark> : ByParts<bench::Benchmark> {
    static bench::Benchmark blank() { return bench::Benchmark(Object()); }
    static auto parts(auto& benchmark) { return std::tie(benchmark.object_); }
};

#undef KILN_THROWER
#define KILN_THROWER throw_runtime_error

// clang-format off
namespace kiln {

KILN_MEMBER(Benchmark_name, std::string, bench::Benchmark, name, (), const, ())
KILN_MEMBER(Benchmark_group, std::string, bench::Benchmark, group, (), const, ())
KILN_MEMBER(Benchmark_is_baseline, bool, bench::Benchmark, is_baseline, (), const, ())
KILN_MEMBER(Benchmark_measure, bench::Result, bench::Benchmark, measure, (const bench::Options& options), const, (options))
KILN_FUNCTION(find_benchmarks, std::vector<bench::Benchmark>, bench::find_benchmarks,
              (Runtime& runtime, const Assembly& assembly, std::string_view pattern, const bench::MethodOptions& options),
              (runtime, assembly, pattern, options))

}  // namespace kiln
// clang-format on
