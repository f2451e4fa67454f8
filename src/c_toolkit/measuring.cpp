#include <kiln/toolkit.h>

#include <kiln/bench.hpp>

#include "c_toolkit/arrays.hpp"

using namespace kiln;
using c::guard;
using c::required;

namespace {

struct Result : kiln_bench_result {
    explicit Result(bench::Result measured) : storage(std::move(measured)), text(bench::report(storage)) {
        cycles = {storage.cycles.value, storage.cycles.low, storage.cycles.high};
        ns = {storage.ns.value, storage.ns.low, storage.ns.high};
        allocated_bytes = storage.allocated_bytes.value_or(-1);
        samples = storage.samples.data();
        sample_count = storage.samples.size();
        noise = storage.noise.c_str();
        report = text.c_str();
    }

    const bench::Result storage;
    const std::string text;
};

bench::SnippetOptions convert(const kiln_bench_options* options) {
    const kiln_bench_options given = c::read_struct(options, "kiln_bench_options");
    bench::SnippetOptions converted{.init = given.init != nullptr ? given.init : "",
                                    .unroll = given.unroll,
                                    .sampling = {.warmup = bench::Seconds(given.warmup), .pin = !given.unpinned}};
    if (given.seconds != 0) converted.sampling.duration = bench::Seconds(given.seconds);
    if (given.timeout != 0) converted.timeout = bench::Seconds(given.timeout);
    return converted;
}

}  // namespace

kiln_bench_result* kiln_bench_snippet(const char* text, const kiln_bench_options* options, kiln_error** error) {
    return guard(error, [&]() -> kiln_bench_result* {
        return new Result(bench::measure_snippet(c::required_text(text, "text"), convert(options)));
    });
}

kiln_bench_result* kiln_bench_function(const kiln_x86_function* function, const int64_t* arguments, size_t count,
                                       const kiln_bench_options* options, kiln_error** error) {
    return guard(error, [&]() -> kiln_bench_result* {
        const Abi abi = required(function, "function").abi == KILN_X86_WIN64 ? Abi::win64 : Abi::sysv;
        const bench::SnippetOptions how = convert(options);
        return new Result(bench::measure_function(function->address, c::array_of(arguments, count, "arguments"),
                                                  {abi, how.timeout, how.sampling}));
    });
}

kiln_bench_result* kiln_bench_calls(const kiln_bench_work* work, const kiln_bench_options* options,
                                    kiln_error** error) {
    return guard(error, [&]() -> kiln_bench_result* {
        const kiln_bench_work given = c::read_struct(&required(work, "work"), "kiln_bench_work");
        if (given.run == nullptr) c::fail_null("run");
        const auto runner = [&](bool is_empty) {
            return [&given, is_empty](uint64_t count) {
                if (kiln_error* failure = given.run(given.context, count, is_empty)) c::rethrow(failure);
            };
        };
        bench::Calls calls{
            .run = runner(false), .run_empty = runner(true), .operations = std::max<uint64_t>(given.operations, 1)};
        if (given.allocated != nullptr) calls.allocated = [&] { return given.allocated(given.context); };
        return new Result(bench::measure_calls(calls, convert(options).sampling));
    });
}

void kiln_bench_result_free(kiln_bench_result* result) { delete static_cast<Result*>(result); }
