#pragma once

// What the hosts share. Each is `HOST start|warm|calls PLUGIN`, and prints a name and a figure a line, which
// scripts/benchmark_embedding.py collects.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace embedding {

constexpr int particles = 10;
constexpr int first_result = 91;

class Stopwatch {
public:
    double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

inline void require(bool condition, const char* what) {
    if (condition) return;
    std::fprintf(stderr, "failed: %s\n", what);
    std::exit(1);
}

inline void report(const char* name, double value) { std::printf("%s %f\n", name, value); }

/// A line of /proc/self/status.
inline double process_status(std::string_view field) {
    FILE* status = std::fopen("/proc/self/status", "r");
    double value = 0;
    for (char line[256]; std::fgets(line, sizeof line, status);) {
        if (std::string_view(line).starts_with(field)) value = std::atof(line + field.size() + 1);
    }
    std::fclose(status);
    return value;
}

inline void report_start(const Stopwatch& since_start, int result) {
    report("start_ms", since_start.seconds() * 1e3);
    require(result == first_result, "the plugin's first result");
    report("resident_mib", process_status("VmRSS") / 1024);
}

/// Seconds for one of `count` repetitions in the quickest of many batches, so that warming up does not count.
template <class Batch>
double quickest(int count, Batch batch, double seconds = 1) {
    double best = 1e9;
    for (const Stopwatch total; total.seconds() < seconds;) {
        const Stopwatch watch;
        batch(count);
        best = std::min(best, watch.seconds() / count);
    }
    return best;
}

/// `cycle()` loads, runs and unloads the plugin.
template <class Cycle>
void report_warm(Cycle cycle) {
    const auto cycles = [&](int count) {
        for (int index = 0; index < count; ++index) require(cycle() == first_result, "a cycle");
    };
    report("cycle_ms", 1e3 * quickest(5, cycles));
}

}  // namespace embedding
