// kiln's host for scripts/benchmark_embedding.py. It also has the mode `churn`, which the peers cannot run.

#include <kiln/runtime.hpp>

#include "embedding/calls.hpp"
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

struct Entity {
    int versus(const Entity& other) const { return health * other.health; }
    int health = 1;
};

void report_calls(const char* source) {
    using kiln::Object;
    kiln::Runtime runtime({.heap_limit = 64 << 20, .call_timeout = std::chrono::seconds(10)});
    runtime.bind_class<Entity>("Engine.Entity").field("Health", &Entity::health).method("Versus", &Entity::versus);
    const kiln::Type calls = runtime.load(source).type("Calls");
    const auto item = calls.get<Object>("item");
    std::vector<Entity> entities(16);
    std::vector<Entity*> pointers;
    for (Entity& entity : entities) pointers.push_back(&entity);
    const int numbers[] = {0, 0, 0, 1};

    report_call("to_script_two", [call = calls.function<int(int, int)>("Two")] { return call(2, 3) == 5; });
    report_call("to_script_five",
                [call = calls.function<int(int, int, int, int, int)>("Five")] { return call(1, 2, 3, 4, 5) == 15; });
    report_call("to_script_vector", [call = calls.function<Vector(Vector)>("Vector")] {
        return call({1, 2, 3}).z == 6;
    });
    report_call("to_script_span",
                [&, call = calls.function<int(std::span<const int>)>("Span")] { return call(numbers); });
    report_call("to_script_object", [&, call = calls.function<int(const Object&)>("Object")] { return call(item); });
    report_call("to_script_result", [call = calls.function<Object()>("Result")] { return bool(call()); });
    report_call("to_script_bound", [&, call = calls.function<int(Entity&)>("Bound")] { return call(entities[0]); });

    runtime.bind("host_two", [](int a, int b) { return a + b; });
    runtime.bind("host_five", [](int a, int b, int c, int d, int e) { return a + b + c + d + e; });
    runtime.bind("host_vector", [](Vector v) { return Vector{v.x + v.x, v.y + v.y, v.z + v.z}; });
    runtime.bind("host_span", [](std::span<const int> items) { return items[3]; });
    runtime.bind("host_object", [](const Object& object) { return object ? 1 : 0; });
    runtime.bind("host_result", [&]() -> const Object& { return item; });
    runtime.bind("host_text", [](std::string_view text) { return text.empty() ? 0 : 1; });
    for (const auto& [name, method] : {std::pair{"to_host_two", "HostTwo"},
                                       {"to_host_five", "HostFive"},
                                       {"to_host_vector", "HostVector"},
                                       {"to_host_span", "HostSpan"},
                                       {"to_host_object", "HostObject"},
                                       {"to_host_result", "HostResult"},
                                       {"to_host_own", "OwnField"}}) {
        report_loop(name, calls.function<int(int)>(method));
    }
    report_loop("to_host_bound", [&, call = calls.function<int(Entity&, int)>("HostBound")](int count) {
        return call(entities[0], count);
    });
    report_loop("to_host_field", [&, call = calls.function<int(const std::vector<Entity*>&, int)>("HostField")](
                                     int count) { return call(pointers, count); });
    report_strings(calls.function<int(std::string_view)>("Text"),
                   calls.function<int(std::string_view, int)>("HostText"));
}

}  // namespace

int main(int count, char** arguments) {
    require(count == 3, "usage: embedding_kiln start|warm|calls|churn PLUGIN");
    const std::string_view mode = arguments[1];
    const char* plugin = arguments[2];
    if (mode == "start") {
        const Stopwatch watch;
        kiln::Runtime runtime;
        report_start(watch, run_once(runtime, plugin));
    } else if (mode == "warm") {
        report_warm([&] { return cycle(plugin); });
    } else if (mode == "calls") {
        report_calls(plugin);
    } else {
        report_growth(plugin);
        report_crowd(plugin);
    }
}
