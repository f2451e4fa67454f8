// The game of benchmarks/collector/frames.cs, run by a host that gives the collector each frame's spare time. Run it
// from the project's root. Arguments: the worlds' multiples, by default 1 and 10.

#include <fmt/core.h>

#include <algorithm>
#include <kiln/runtime.hpp>

namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr Milliseconds spare_time{1};

struct Pauses {
    Milliseconds longest{};
    int in_frames = 0;
    int full = 0;
};

void play(const char* world, int scale) {
    Pauses pauses;
    kiln::Runtime runtime({.on_pause = [&](const kiln::Pause& pause) {
        pauses.longest = std::max<Milliseconds>(pauses.longest, pause.duration);
        pauses.in_frames += pause.cause != kiln::Pause::Cause::step ? 1 : 0;
        pauses.full += pause.finished_full ? 1 : 0;
    }});
    const kiln::Assembly game = runtime.load("benchmarks/collector/frames.cs");
    const int frames = game.function<int(const char*, int)>("Game.Start")(world, scale);
    const auto frame = game.function<void()>("Game.Frame");
    runtime.collect_step(std::chrono::seconds(1));  // as behind a loading screen

    pauses = {};
    Milliseconds worst{};
    for (int i = 0; i < frames; ++i) {
        const Clock::time_point start = Clock::now();
        frame();
        worst = std::max<Milliseconds>(worst, Clock::now() - start);
        runtime.collect_step(spare_time);
    }
    fmt::print("| {} | {} | {:.2f} ms | {:.2f} ms | {} | {} |\n", world, scale, worst.count(), pauses.longest.count(),
               pauses.in_frames, pauses.full);
}

}  // namespace

int main(int count, char** arguments) {
    std::vector<int> scales{1, 10};
    if (count > 1) scales.clear();
    for (int i = 1; i < count; ++i) scales.push_back(std::stoi(arguments[i]));
    fmt::print("| World | Size | Worst frame | Longest pause | Pauses inside frames | Full collections |\n");
    fmt::print("|---|--:|--:|--:|--:|--:|\n");
    for (const char* world : {"trees", "dictionary", "handles"}) {
        for (int scale : scales) play(world, scale);
    }
}
