// The time from saving one file of a 2,000-line project to its new code having run, in a new runtime each time.
// Usage: recompile [MILLISECONDS BETWEEN SAVES]

#include <fmt/core.h>

#include <algorithm>
#include <kiln/runtime.hpp>
#include <thread>

#include "sample_project.hpp"

namespace {

using Clock = std::chrono::steady_clock;

/// In milliseconds.
double save_and_run(const SampleProject& project, int version) {
    const auto start = Clock::now();
    const int file = version % SampleProject::file_count;
    project.save(file, version);
    kiln::Runtime runtime;
    const kiln::Assembly game = runtime.compile({.name = "Game", .sources = {project.folder()}});
    const kiln::Object changed = game.create(fmt::format("Behaviour{}", file * SampleProject::behaviours_per_file));
    if (changed.method<int(float)>("Update")(0.1F) != version) throw kiln::Error("the old code ran");
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

}  // namespace

int main(int count, char** words) {
    constexpr int saves = 20;
    const std::chrono::milliseconds pause(count > 1 ? std::atoi(words[1]) : 0);
    const SampleProject project;

    std::vector<double> times;
    for (int version = 1; version <= saves; ++version) {
        times.push_back(save_and_run(project, version));
        std::this_thread::sleep_for(pause);
    }
    fmt::print("| Save | Until its code has run (ms) |\n|---|--:|\n");
    for (const auto& [first, last] : {std::pair{1, 1}, {2, 2}, {3, 3}, {4, 6}, {7, 11}, {12, saves}}) {
        std::sort(times.begin() + first - 1, times.begin() + last);
        fmt::print("| {} | {:.0f} |\n",
                   first == last ? std::to_string(first) : fmt::format("{} to {}, median", first, last),
                   times[(first + last) / 2 - 1]);
    }
}
