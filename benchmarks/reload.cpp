// Hot reload in place: the time from saving one file of a 2,000-line project to its new code having run, with 10,000
// live objects, and what a long run of edits leaves behind.
// Usage: reload [EDITS [MILLISECONDS BETWEEN SAVES]]

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <kiln/runtime.hpp>
#include <thread>

#include "sample_project.hpp"

namespace {

using Clock = std::chrono::steady_clock;

constexpr char world_source[] = R"(public static class World
{
    static readonly IBehaviour[] all = [.. Enumerable.Range(0, 10_000).Select(i => new Behaviour0())];

    // Hot enough to be compiled again after each edit.
    public static int Frame()
    {
        int last = 0;
        foreach (IBehaviour each in all) last = each.Version();
        return last;
    }
}
)";

double median(std::vector<double> times) {
    std::ranges::sort(times);
    return times[times.size() / 2];
}

}  // namespace

int main(int count, char** words) {
    const int edits = std::max(count > 1 ? std::atoi(words[1]) : 1000, 20);
    const std::chrono::milliseconds pause(count > 2 ? std::atoi(words[2]) : 0);
    const SampleProject project;
    kiln::files::write(project.folder() + "/World.cs", world_source);
    kiln::Runtime runtime;
    const kiln::Assembly game = runtime.compile({.name = "Game", .sources = {project.folder()}});
    const auto frame = game.function<int()>("World.Frame");
    frame();

    int version = 0;
    const auto save_and_run = [&](const std::string& more) {
        const auto start = Clock::now();
        project.save(0, ++version, more);
        game.reload();
        if (frame() != version) throw kiln::Error("the old code ran");
        const double time = std::chrono::duration<double, std::milli>(Clock::now() - start).count();
        std::this_thread::sleep_for(pause);
        return time;
    };
    fmt::print(
        "| Edits of a method | Median (ms) | Longest (ms) | Code (KiB) | Types (KiB) |\n|---|--:|--:|--:|--:|\n");
    int first = 1;
    for (const int last : {1, 2, 3, 10, 20, 100, 1000, edits}) {
        std::vector<double> times;
        for (int edit = first; edit <= std::min(last, edits); ++edit) times.push_back(save_and_run(""));
        if (times.empty()) continue;
        const kiln::MemoryUse memory = runtime.memory_use();
        fmt::print("| {} | {:.0f} | {:.0f} | {} | {} |\n",
                   first == version ? std::to_string(first) : fmt::format("{} to {}", first, version), median(times),
                   std::ranges::max(times), memory.code >> 10, memory.types >> 10);
        first = version + 1;
    }
    const auto report = [&](const char* edit, const std::function<std::string()>& more) {
        std::vector<double> times(7);
        for (double& time : times) time = save_and_run(more());
        fmt::print("| {} | {:.0f} | {:.0f} | | |\n", edit, median(times), std::ranges::max(times));
    };
    std::string types;
    report("With a new public type", [&] { return types += fmt::format("public class Added{} {{ }}", version); });
    report("With a changed constant",
           [&] { return fmt::format("public class Rules {{ public const int Most = {}; }}", version); });
}
