// The metadata reader and `kiln il`. The commands run whole, with their output discarded. ikdasm and monodis (from
// Debian's mono-devel and mono-utils) are compared on Mono's class library.
#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <kiln/sdk.hpp>

#include "cil/decoder.hpp"
#include "metadata/image.hpp"
#include "os/files.hpp"
#include "os/subprocess.hpp"

namespace {

using namespace kiln;
using metadata::Image;
using metadata::Table;
using metadata::Token;

const std::string mono_corlib = "/usr/lib/mono/4.5/mscorlib.dll";

std::string corelib() { return find_framework() + "/System.Private.CoreLib.dll"; }
std::string kiln_command() { return files::parent(files::executable_path()) + "/../kiln"; }

void open_corelib(benchmark::State& state) {
    std::string path = corelib();
    for (auto _ : state) benchmark::DoNotOptimize(Image::open(path));
}

void decode_corelib(benchmark::State& state) {
    auto image = Image::open(corelib());
    int64_t bytes = 0;
    for (auto _ : state) {
        for (Token method : image->rows(Table::method_def)) {
            if (!image->has_body(method)) continue;
            metadata::Bytes code = image->method_body(method).code;
            for (cil::Instruction instruction; instruction.next < code.size();) {
                instruction = cil::decode(code, instruction.next);
                benchmark::DoNotOptimize(instruction.operand);
            }
            bytes += static_cast<int64_t>(code.size());
        }
    }
    state.SetBytesProcessed(bytes);
}

double cpu_seconds_of_children() {
    rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

/// The time reported is the command's CPU time, user and system.
void command(benchmark::State& state, std::vector<std::string> words) {
    words.insert(words.begin(), {"sh", "-c", "exec \"$@\" >/dev/null", "sh"});
    for (auto _ : state) {
        double start = cpu_seconds_of_children();
        ProcessResult result = run_process(words);
        state.SetIterationTime(cpu_seconds_of_children() - start);
        if (result.status != 0) return state.SkipWithError(result.output.c_str());
    }
}

void in_milliseconds(benchmark::internal::Benchmark* run) { run->UseManualTime()->Unit(benchmark::kMillisecond); }

BENCHMARK(open_corelib)->Unit(benchmark::kMicrosecond);
BENCHMARK(decode_corelib)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(command, one_method, {kiln_command(), "il", corelib(), "System.String.IsNullOrEmpty"})
    ->Apply(in_milliseconds);
BENCHMARK_CAPTURE(command, one_method_by_short_name, {kiln_command(), "il", corelib(), "List<T>.Add"})
    ->Apply(in_milliseconds);
BENCHMARK_CAPTURE(command, corelib, {kiln_command(), "il", corelib()})->Apply(in_milliseconds);
BENCHMARK_CAPTURE(command, mscorlib_kiln, {kiln_command(), "il", mono_corlib})->Apply(in_milliseconds);
BENCHMARK_CAPTURE(command, mscorlib_ikdasm, {"ikdasm", mono_corlib})->Apply(in_milliseconds);
BENCHMARK_CAPTURE(command, mscorlib_monodis, {"monodis", mono_corlib})->Apply(in_milliseconds);

}  // namespace

BENCHMARK_MAIN();
