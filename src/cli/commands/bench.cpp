#include <fmt/core.h>

#include <algorithm>
#include <kiln/bench.hpp>

#include "cli/command.hpp"
#include "cli/json.hpp"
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

/// A snippet that fails does not cost the others their results.
void compare_snippets(const std::vector<std::string>& texts, const bench::SnippetOptions& options, bool as_json) {
    std::vector<bench::Row> rows;
    std::string failures;
    for (const std::string& text : texts) {
        try {
            rows.push_back({text, bench::measure_snippet(assembly_text(text), options)});
        } catch (const Error& error) {
            failures += fmt::format("{}`{}`: {}", failures.empty() ? "" : "\n", text, error.what());
        }
    }
    if (!rows.empty()) print_several(rows, as_json);
    if (!failures.empty()) throw Error(failures);
}

int measure(Arguments& arguments) {
    std::vector<std::string> texts;
    bench::SnippetOptions options;
    uint64_t unroll = 0;
    bool json = false;
    arguments.add("TEXT", &texts, "Intel-syntax assembly, or - for standard input; several are compared").required();
    arguments.add("--init", &options.init, "Assembly that runs, untimed, before the copies of TEXT");
    arguments.add("--unroll", &unroll, "N, where N copies are timed against 2N (about 128 instructions)");
    arguments.add("--seconds", &options.seconds, "The longest time to sample for (0.5)");
    arguments.add("--warmup", &options.warmup_seconds, "The least seconds to warm up for (0)");
    arguments.add("--timeout", &options.timeout, "Further seconds after which a snippet counts as hanging (3)");
    arguments.add("--json", &json, "Print one JSON document");
    arguments.parse();
    options.unroll = static_cast<unsigned>(std::min<uint64_t>(unroll, UINT32_MAX));

    if (texts.empty()) throw Error("the snippet has no instructions");
    if (texts[0].ends_with(".dll") || texts[0].ends_with(".cs")) throw Error("timing a C# method is not supported");
    if (texts.size() == 1) {
        print_one({texts[0], bench::measure_snippet(assembly_text(texts[0]), options)}, json);
    } else {
        compare_snippets(texts, options, json);
    }
    return 0;
}

}  // namespace

extern const Command bench_command{"Time assembly snippets in cycles and nanoseconds", measure};

}  // namespace kiln::cli
