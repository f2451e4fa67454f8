#pragma once

// What <kiln/bench.hpp> leaves to the library; see <kiln/detail/bridge.hpp>.

#include <kiln/bench.hpp>
#include <kiln/detail/bridge.hpp>

#undef KILN_THROWER
#define KILN_THROWER throw_error

// clang-format off
namespace kiln {

KILN_FUNCTION(measure_snippet, bench::Result, bench::measure_snippet,
              (std::string_view text, const bench::SnippetOptions& options), (text, options))
KILN_FUNCTION(measure_function, bench::Result, bench::measure_function,
              (const void* function, std::span<const int64_t> arguments, const bench::FunctionOptions& options),
              (function, arguments, options))
KILN_FUNCTION(measure_calls, bench::Result, bench::measure_calls, (const bench::Calls& calls, const bench::Options& options),
              (calls, options))
KILN_ENTRY(measure_loop, bench::Result, (std::function<void(uint64_t)> loop, const bench::Options& options),
           bench::measure_loop([](void* run, uint64_t count) { (*static_cast<decltype(loop)*>(run))(count); }, &loop, options))
KILN_FUNCTION(bench_report, std::string, bench::report, (const bench::Result& result), (result))
KILN_FUNCTION(bench_compare, std::string, bench::compare, (std::span<const bench::Row> rows), (rows))
// clang-format on

#ifdef KILN_SHARED

inline bench::Result bench::measure_loop(void (*run)(void* context, uint64_t count), void* context,
                                         const Options& options) {
    return kiln::detail::remote::measure_loop([=](uint64_t count) { run(context, count); }, options);
}

#endif

}  // namespace kiln
