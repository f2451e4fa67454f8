#include <fmt/core.h>

#include <algorithm>
#include <kiln/bench.hpp>

#include "cli/command.hpp"
#include "cli/json.hpp"
#include "cli/program.hpp"
#include "cli/x86_text.hpp"

namespace kiln::cli {
namespace {

void write_row(JsonWriter& json, const bench::Row& row) {
    const bench::Result& result = row.result;
    json.begin_object().field("cycles", result.cycles.value).field("ns", result.ns.value).field("name", row.name);
    json.key("cycles_interval").begin_array().value(result.cycles.low).value(result.cycles.high).end();
    json.key("ns_interval").begin_array().value(result.ns.low).value(result.ns.high).end();
    json.field("clock", result.clock == bench::Clock::counter ? "counter" : "calibrated");
    json.field("samples", result.samples.size()).field("discarded", result.discarded).field("noisy", result.noisy());
    if (result.noisy()) json.field("noise", result.noise);
    json.end();
}

void print_one(const bench::Row& row, bool as_json) {
    JsonWriter json;
    as_json ? write_row(json, row) : print(bench::report(row.result));
}

void print_several(const std::vector<bench::Row>& rows, bool as_json) {
    if (!as_json) return print(bench::compare(rows));
    JsonWriter json;
    json.begin_object().key("results").begin_array();
    for (const bench::Row& row : rows) write_row(json, row);
    json.end().end();
}

using Measure = std::function<bench::Result(const std::string& name)>;

/// One that fails does not cost the others their results.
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

/// A method binds only to its own result type, so each is tried.
template <class Result, class... Others>
bench::Result measure_method(const Assembly& assembly, const std::string& name, const bench::Options& options) {
    Function<Result()> method;
    try {
        method = assembly.function<Result()>(name);
    } catch (const Error&) {
        if constexpr (sizeof...(Others) != 0) return measure_method<Others...>(assembly, name, options);
        throw;
    }
    return bench::measure(method, options);
}

/// `timeout` is for each call, and 0 for none.
void measure_methods(const std::string& program, std::span<const std::string> names, bench::Options options,
                     double timeout, bool as_json) {
    if (names.empty()) throw Error("name a method of " + program + ", as Namespace.Type.Method");
    auto discard = [](std::string_view) {};
    Runtime runtime({.framework = packed_framework(),
                     .call_timeout = std::chrono::duration<double>(timeout),
                     .output = discard,
                     .properties = properties_of(assembly_for(program))});
    const Assembly assembly = runtime.load(program);
    options.pin = false;  // the compiler's thread and the script's would inherit it
    auto measure = [&](const std::string& name) {
        return measure_method<int32_t, int64_t, uint32_t, uint64_t, double, float, bool, char16_t, int16_t, uint16_t,
                              int8_t, uint8_t, Object, void>(assembly, name, options);
    };
    measure_each(names, measure, as_json);
}

int measure(Arguments& arguments) {
    constexpr double time_to_compile = 0.5;
    std::vector<std::string> texts;
    bench::SnippetOptions options;
    uint64_t unroll = 0;
    double timeout = 0;
    bool json = false;
    arguments.add("TEXT", &texts, "Assembly (- for standard input), or PROGRAM and Type.Method; several are compared")
        .required();
    arguments.add("--init", &options.init, "Assembly that runs, untimed, before the copies of TEXT");
    arguments.add("--unroll", &unroll, "N, where N copies are timed against 2N (about 128 instructions)");
    arguments.add("--seconds", &options.seconds, "The longest time to sample for (0.5)");
    arguments.add("--warmup", &options.warmup_seconds, "The least seconds to warm up for (0.5 for a method)");
    arguments.add("--timeout", &timeout, "Further seconds after which a snippet hangs (3), or a limit for each call");
    arguments.add("--json", &json, "Print one JSON document");
    arguments.parse();
    if (texts.empty()) throw Error("the snippet has no instructions");

    if (texts[0].ends_with(".dll") || texts[0].ends_with(".cs")) {
        if (!options.init.empty() || unroll != 0) throw Error("--init and --unroll are for assembly snippets");
        if (options.warmup_seconds == 0) options.warmup_seconds = time_to_compile;
        measure_methods(texts[0], std::span(texts).subspan(1), options, timeout, json);
    } else {
        options.unroll = static_cast<unsigned>(std::min<uint64_t>(unroll, UINT32_MAX));
        if (timeout != 0) options.timeout = timeout;
        measure_each(
            texts, [&](const std::string& text) { return bench::measure_snippet(assembly_text(text), options); }, json);
    }
    return 0;
}

}  // namespace

extern const Command bench_command{"Time assembly snippets or C# methods in cycles and nanoseconds", measure};

}  // namespace kiln::cli
