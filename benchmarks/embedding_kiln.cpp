// kiln's host for scripts/benchmark_embedding.py. It also has the mode `churn`, which the peers cannot run.

#include <kiln/runtime.hpp>

#include "embedding/report.hpp"
#include "os/files.hpp"

namespace {

using namespace embedding;

int run_once(kiln::Runtime& runtime, const char* plugin) {
    return runtime.load(plugin).function<int(int)>("Plugin.Run")(particles);
}

int cycle(const char* plugin) {
    kiln::Runtime runtime;
    return run_once(runtime, plugin);
}

void report_growth(const char* plugin) {
    const auto measure = [] {
        const std::string maps = kiln::files::read("/proc/self/maps");
        return std::array{process_status("VmRSS"), double(std::count(maps.begin(), maps.end(), '\n')),
                          double(kiln::files::list("/proc/self/fd").size()), process_status("Threads")};
    };
    for (int index = 0; index < 100; ++index) cycle(plugin);
    const auto before = measure();
    for (int index = 0; index < 10'000; ++index) require(cycle(plugin) == first_result, "a cycle");
    const auto after = measure();
    const char* names[] = {"growth_kib", "growth_mappings", "growth_descriptors", "growth_threads"};
    for (size_t index = 0; index < before.size(); ++index) report(names[index], after[index] - before[index]);
}

void report_crowd(const char* plugin) {
    const double before = process_status("RssAnon");  // the framework's pages are shared
    std::vector<kiln::Runtime> runtimes(1000);
    for (kiln::Runtime& runtime : runtimes) require(run_once(runtime, plugin) == first_result, "one of many runtimes");
    report("crowd_kib", (process_status("RssAnon") - before) / double(runtimes.size()));
}

}  // namespace

int main(int count, char** arguments) {
    require(count == 3, "usage: embedding_kiln start|warm|churn PLUGIN.dll");
    const std::string_view mode = arguments[1];
    const char* plugin = arguments[2];
    if (mode == "start") {
        const Stopwatch watch;
        kiln::Runtime runtime;
        report_start(watch, run_once(runtime, plugin));
    } else if (mode == "warm") {
        kiln::Runtime runtime({.heap_limit = 64 << 20, .call_timeout = std::chrono::seconds(10)});
        runtime.bind("host_add", [](int a, int b) { return a + b; });
        const kiln::Type type = runtime.load(plugin).type("Plugin");
        report_warm(type.function<int(int, int)>("Add"), type.function<int(int)>("CallHost"),
                    [&] { return cycle(plugin); });
    } else {
        report_growth(plugin);
        report_crowd(plugin);
    }
}
