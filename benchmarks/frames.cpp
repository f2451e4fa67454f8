// The game of benchmarks/collector/frames.cs, run by a host that gives the collector each frame's spare time. Run it
// from the project's root, with the game's arguments. Prints the worst frame and the longest pause in milliseconds, and
// the number of pauses inside frames.

#include <fmt/core.h>

#include <algorithm>
#include <kiln/runtime.hpp>
#include <string>

namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr Milliseconds spare_time{1};

struct Pauses {
    Milliseconds longest{};
    int in_frames = 0;
};

void play(const char* world, int scale) {
    Pauses pauses;
    kiln::Runtime runtime({.on_pause = [&](const kiln::Pause& pause) {
        pauses.longest = std::max<Milliseconds>(pauses.longest, pause.duration);
        pauses.in_frames += pause.cause != kiln::Pause::Cause::step ? 1 : 0;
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
    fmt::print("{:.2f} {:.2f} {}\n", worst.count(), pauses.longest.count(), pauses.in_frames);
}

}  // namespace

int main(int count, char** arguments) {
    play(count > 1 ? arguments[1] : "trees", count > 2 ? std::stoi(arguments[2]) : 1);
}
