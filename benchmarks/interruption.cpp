// How long `Runtime::interrupt` takes to end each loop and wait of tests/api/threads.cs, when clean-up is given no
// time. Run it from the project's root.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <kiln/runtime.hpp>
#include <semaphore>
#include <thread>

namespace {

using Clock = std::chrono::steady_clock;

constexpr char script[] = "tests/api/threads.cs";

/// In milliseconds, in a new runtime, since some of the methods damage theirs.
double time_to_stop(const std::string& method, kiln::Tier tier) {
    std::counting_semaphore<> started(0);
    kiln::Runtime runtime({.tier = tier, .cleanup_time = {}});
    runtime.bind("Started", [&] { started.release(); });
    const auto run = runtime.load(script).function<void()>(method);
    Clock::time_point asked, stopped;
    std::thread interrupter([&] {
        started.acquire();
        std::this_thread::sleep_for(std::chrono::milliseconds(30));
        asked = Clock::now();
        runtime.interrupt();
    });
    try {
        run();
    } catch (const kiln::Interrupted&) {
        stopped = Clock::now();
    }
    interrupter.join();
    return std::chrono::duration<double, std::milli>(stopped - asked).count();
}

std::string median_and_worst(const std::string& method, kiln::Tier tier) {
    std::array<double, 5> times{};
    for (double& time : times) time = time_to_stop(method, tier);
    std::sort(times.begin(), times.end());
    return fmt::format("{:.1f} ({:.1f})", times[times.size() / 2], times.back());
}

}  // namespace

int main() {
    kiln::Runtime runtime;
    const auto methods_of = runtime.load(script).function<std::vector<std::string>(const char*)>("Cases.Of");
    fmt::print("| Median (worst) in ms | auto | interp | jit |\n|---|--:|--:|--:|\n");
    for (const char* type : {"Stuck", "StuckInFramework"}) {
        for (const std::string& method : methods_of(type)) {
            fmt::print("| {} |", method);
            for (const kiln::Tier tier : {kiln::Tier::automatic, kiln::Tier::interpreter, kiln::Tier::jit}) {
                fmt::print(" {} |", median_and_worst(method, tier));
            }
            fmt::print("\n");
        }
    }
}
