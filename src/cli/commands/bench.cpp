#include <fmt/core.h>

#include <algorithm>
#include <kiln/bench.hpp>

#include "cli/command.hpp"
#include "cli/input.hpp"
#include "cli/json.hpp"
#include "cli/program.hpp"

namespace kiln::cli {
namespace {

void print_one(const bench::Row& row, bool as_json) {
    as_json ? json::print_measurement(row) : print(bench::report(row.result));
}

void print_several(const std::vector<bench::Row>& rows, bool as_json) {
    as_json ? json::print_measurements(rows) : print(bench::compare(rows));
}

using Measure = std::function<bench::Result(const std::string& name)>;

/// If one measurement fails, the others are still reported.
void measure_each(std::span<const std::string> names, const Measure& measure, bool as_json) {
    if (names.size() == 1) return print_one({names[0], measure(names[0])}, as_json);
    std::vector<bench::Row> rows;
    std::string failures;
    for (const std::string& name : names) {
        try {
            rows.push_back({name, measure(name)});
        } catch (const Error& error) {
            failures += fmt::format("{}`{}`: {}", failures.empty() ? "" : "\n", name, error.what());
        }
    }
    if (!rows.empty()) print_several(rows, as_json);
    if (!failures.empty()) throw Error(failures);
}

/// A method binds only to its exact result type, so each candidate type is tried.
template <class Result, class... Others>
bench::Result measure_method(const Assembly& assembly, const std::string& name, const bench::Options& options) {
    Function<Result()> method;
    try {
        method = assembly.function<Result()>(name);
    } catch (const Error& error) {
        if constexpr (sizeof...(Others) != 0) return measure_method<Others...>(assembly, name, options);
        throw Error(fmt::format(
            "{}\nA method to time is static, has no parameters, and returns nothing, a primitive or an object",
            error.what()));
    }
    return bench::measure(method, options);
}

struct Request {
    std::vector<std::string> texts;
    std::string init;
    uint64_t unroll = 0;
    double seconds = bench::Options().duration.count();
    std::optional<double> warmup, timeout;
    bool json = false;
};

void measure_snippets(const Request& request) {
    bench::SnippetOptions options{
        .init = request.init,
        .unroll = static_cast<unsigned>(std::min<uint64_t>(request.unroll, UINT32_MAX)),
        .sampling = {.duration = bench::Seconds(request.seconds), .warmup = bench::Seconds(request.warmup.value_or(0))},
    };
    if (request.timeout) options.timeout = bench::Seconds(*request.timeout);
    auto measure = [&](const std::string& text) { return bench::measure_snippet(text_from(text), options); };
    measure_each(request.texts, measure, request.json);
}

void measure_methods(const Request& request) {
    constexpr double time_to_compile = 0.5;
    const std::string& program = request.texts[0];
    const auto names = std::span(request.texts).subspan(1);
    if (!request.init.empty() || request.unroll != 0) throw Error("--init and --unroll are for assembly snippets");
    if (names.empty()) throw Error("name a method of " + program + ", as Namespace.Type.Method");
    auto discard = [](std::string_view) {};
    Runtime runtime({.framework = packed_framework(),
                     .call_timeout = bench::Seconds(request.timeout.value_or(0)),
                     .output = discard,
                     .properties = properties_of(assembly_from(program), packed_framework())});
    const Assembly assembly = runtime.load(program);
    const bench::Options options{
        .duration = bench::Seconds(request.seconds),
        .warmup = bench::Seconds(request.warmup.value_or(time_to_compile)),
        .pin = false,  // the compiler's thread and the script's would inherit it
    };
    auto measure = [&](const std::string& name) {
        return measure_method<int32_t, int64_t, uint32_t, uint64_t, double, float, bool, char16_t, int16_t, uint16_t,
                              int8_t, uint8_t, Object, void>(assembly, name, options);
    };
    measure_each(names, measure, request.json);
}

int measure(Arguments& arguments) {
    Request request;
    arguments
        .add("TEXT", &request.texts,
             "Assembly (- for standard input), or PROGRAM and Type.Method; several are compared")
        .required();
    arguments.add("--init TEXT", &request.init, "Assembly that runs, untimed, before the copies of TEXT");
    arguments.add("--unroll N", &request.unroll, "Time N copies against 2N (about 128 instructions)");
    arguments.add("--seconds SECONDS", &request.seconds, "The longest time to sample for (0.5)");
    arguments.add("--warmup SECONDS", &request.warmup, "The least time to warm up for (0.5 for a method)");
    arguments.add("--timeout SECONDS", &request.timeout,
                  "The further time after which a snippet hangs (3), or a limit for each call of a method");
    arguments.add("--json", &request.json, "Print one JSON document");
    arguments.parse();
    if (request.texts.empty()) throw Error("the snippet has no instructions");

    is_program(request.texts[0]) ? measure_methods(request) : measure_snippets(request);
    return 0;
}

}  // namespace

extern const Command bench_command{"Time assembly snippets or C# methods in cycles and nanoseconds", measure};

}  // namespace kiln::cli
