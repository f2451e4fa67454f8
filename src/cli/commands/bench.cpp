#include <fmt/core.h>

#include <algorithm>
#include <kiln/benchmarks.hpp>

#include "cli/assembly_call.hpp"
#include "cli/input.hpp"
#include "cli/json.hpp"
#include "cli/program.hpp"
#include "os/files.hpp"

namespace kiln::cli {
namespace {

struct Request {
    bench::Options sampling(bench::Options usual = {}) const {
        if (seconds) usual.duration = bench::Seconds(*seconds);
        if (warmup) usual.warmup = bench::Seconds(*warmup);
        return usual;
    }

    /// Loading a file of source by its own name makes the assemblies beside it available.
    const std::string& to_load() const { return files::has_extension(texts[0], ".cs") ? texts[0] : assembly; }

    std::vector<std::string> texts;
    std::string assembly;  ///< Built once, from the program that is the first text.
    std::string init;
    uint64_t unroll = 0;
    bench::MethodOptions method;
    std::optional<double> seconds, warmup, timeout;
    bool json = false;
};

struct Job {
    std::string name;
    std::function<bench::Result()> measure;
    std::string group = {};
    bool is_baseline = false;
};

/// Compares each row with its group's baseline, or else with its group's first row.
void choose_baselines(std::vector<bench::Row>& rows, const std::vector<const Job*>& jobs) {
    for (size_t i = 0; i < rows.size(); ++i) {
        const auto is_peer = [&](const Job* job) { return job->group == jobs[i]->group; };
        auto found = std::ranges::find_if(jobs, [&](const Job* job) { return is_peer(job) && job->is_baseline; });
        if (found == jobs.end()) found = std::ranges::find_if(jobs, is_peer);
        rows[i].baseline = static_cast<size_t>(found - jobs.begin());
    }
}

/// If one measurement fails, the others are still reported.
void run_all(const std::vector<Job>& jobs, bool as_json) {
    if (jobs.size() == 1) {
        const bench::Row row{jobs[0].name, jobs[0].measure()};
        return as_json ? json::print_measurement(row) : print(bench::report(row.result));
    }
    std::vector<bench::Row> rows;
    std::vector<const Job*> measured;
    std::string failures;
    for (const Job& job : jobs) {
        try {
            rows.push_back({job.name, job.measure()});
            measured.push_back(&job);
        } catch (const Error& error) {
            failures += fmt::format("{}`{}`: {}", failures.empty() ? "" : "\n", job.name, error.what());
        }
    }
    choose_baselines(rows, measured);
    if (!rows.empty()) as_json ? json::print_measurements(rows) : print(bench::compare(rows));
    if (!failures.empty()) throw Error(failures);
}

bench::Result measure_assembly(const std::string& text, const Request& request, const AssemblyCall& call) {
    const bench::Seconds timeout = request.timeout ? bench::Seconds(*request.timeout) : bench::SnippetOptions().timeout;
    if (!call.words) {
        const auto unroll = static_cast<unsigned>(std::min<uint64_t>(request.unroll, UINT32_MAX));
        return bench::measure_snippet(text_from(text), {request.init, unroll, timeout, request.sampling()});
    }
    const x86::Assembler code = assemble_from(text);
    const std::vector<int64_t> integers = call.integers();
    const x86::DynamicFunction function = call.function_from(code, integers.size());
    return bench::measure_function(function.address(), integers, {call.abi_for(code), timeout, request.sampling()});
}

/// The benchmarks of a pattern, in a runtime of their own.
struct Session {
    Session(const Request& request, const std::string& pattern)
        : runtime({.framework = packed_framework(),
                   .call_timeout = bench::Seconds(request.timeout.value_or(0)),
                   .output = [](std::string_view) {},
                   .properties = properties_of(request.assembly, packed_framework())}),
          benchmarks(bench::find_benchmarks(runtime, runtime.load(request.to_load()), pattern, request.method)) {}

    Runtime runtime;
    std::vector<bench::Benchmark> benchmarks;
};

/// Each runs in a new runtime, so that none sees the statics, the heap or the profiles that another left.
void add_methods(std::vector<Job>& jobs, const Request& request, const std::string& pattern) {
    const Session session(request, pattern);
    for (size_t i = 0; i < session.benchmarks.size(); ++i) {
        const auto measure = [&request, pattern, i] {
            const Session fresh(request, pattern);
            if (i >= fresh.benchmarks.size()) throw Error("its source of values gave fewer this time");
            return fresh.benchmarks[i].measure(request.sampling(bench::Benchmark::usual_options));
        };
        const bench::Benchmark& found = session.benchmarks[i];
        jobs.push_back(
            {pattern.ends_with(found.name()) ? pattern : found.name(), measure, found.group(), found.is_baseline()});
    }
}

std::vector<Job> method_jobs(const Request& request) {
    const std::string& program = request.texts[0];
    std::vector<Job> jobs;
    if (request.texts.size() == 1) add_methods(jobs, request, "");
    for (const std::string& pattern : std::span(request.texts).subspan(1)) {
        try {
            add_methods(jobs, request, pattern);
        } catch (const Error&) {
            jobs.push_back({pattern, [failure = std::current_exception()]() -> bench::Result {
                                std::rethrow_exception(failure);
                            }});
        }
    }
    if (jobs.empty()) throw Error("name a method of " + program + ", as Type.Method, or mark some with [Benchmark]");
    return jobs;
}

void check_options(const Request& request, const AssemblyCall& call, bool of_methods) {
    if ((of_methods || call.words) && (!request.init.empty() || request.unroll != 0))
        throw Error("--init and --unroll are for assembly snippets");
    if (of_methods && call.words) throw Error("--call is for assembly: give a method's arguments with --args");
    if (!call.words && (!call.entry.empty() || !call.abi.empty())) throw Error("--entry and --abi go with --call");
    if (!of_methods && (!request.method.arguments.empty() || !request.method.setup.empty()))
        throw Error("--args and --setup are for C# methods: give a function's arguments with --call");
}

int measure(Arguments& arguments) {
    Request request;
    arguments
        .add("TEXT", &request.texts,
             "Assembly (- for standard input), or PROGRAM and patterns for its methods; several are compared")
        .required();
    arguments.add("--init TEXT", &request.init, "Assembly that runs, untimed, before the copies of TEXT");
    arguments.add("--unroll N", &request.unroll, "Time N copies against 2N (about 128 instructions)");
    AssemblyCall call(arguments, "Time TEXT, or that file, as a whole function that is called with these integers");
    arguments.add("--args VALUE", &request.method.arguments, "The arguments of each C# method");
    arguments.add("--setup METHOD", &request.method.setup, "A C# method to call once, untimed, before each");
    arguments.add("--seconds SECONDS", &request.seconds, "The longest time to sample for (0.5)");
    arguments.add("--warmup SECONDS", &request.warmup, "The least time to warm up for (0.5 for a method)");
    arguments.add("--timeout SECONDS", &request.timeout,
                  "The further time after which assembly hangs (3), or a limit for each batch of calls of a method");
    arguments.add("--json", &request.json, "Print one JSON document");
    arguments.parse();
    if (request.texts.empty()) throw Error("the snippet has no instructions");
    const bool of_methods = is_program(request.texts[0]) || files::is_directory(request.texts[0]);
    check_options(request, call, of_methods);

    std::vector<Job> jobs;
    if (of_methods) {
        request.assembly = assembly_from(request.texts[0]);
        jobs = method_jobs(request);
    } else {
        for (const std::string& text : request.texts)
            jobs.push_back({text, [&] { return measure_assembly(text, request, call); }});
    }
    run_all(jobs, request.json);
    return 0;
}

}  // namespace

extern const Command bench_command{"Time assembly or C# methods in cycles and nanoseconds", measure};

}  // namespace kiln::cli
