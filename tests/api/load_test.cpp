#include <atomic>
#include <cstdio>
#include <random>
#include <thread>

#include "api/fixture.hpp"
#include "api/process_state.hpp"

namespace kiln {
namespace {

/// One runtime's life: a few calls, which another thread interrupts at random, and whatever they leave behind.
void live_once(std::mt19937& random) {
    constexpr const char* methods[] = {"Churn", "Churn", "Loop", "Sleep", "Hoard", "Overflow", "StartTicking"};
    Script script({.heap_limit = 24 << 20, .error_output = [](std::string_view) {}});
    script.runtime.bind("Started", [] {});
    const std::chrono::microseconds pause(200 << random() % 10);
    const std::jthread interrupter([&](const std::stop_token& stop) {
        for (; !stop.stop_requested(); script.runtime.interrupt()) std::this_thread::sleep_for(pause);
    });
    for (int round = 0; round < 4 && !script.runtime.damaged(); ++round) {
        const std::string name = methods[random() % std::size(methods)];
        try {
            script.game.function<void()>("Game.Mistakes." + name)();
            EXPECT_EQ(script.game.function<std::string(std::string, std::string)>("Game.Rules.Add")("o", "k"), "ok");
        } catch (const Interrupted&) {
            continue;
        } catch (const OutOfMemory&) {
            EXPECT_EQ(name, "Hoard");
        } catch (const StackOverflow&) {
            EXPECT_EQ(name, "Overflow");
        } catch (const Error& error) {
            EXPECT_TRUE(script.runtime.damaged()) << name << ": " << error.what();
        }
    }
}

/// KILN_LOAD_SECONDS makes it last longer.
TEST(Load, EightThreadsCreateCallInterruptAndDestroy) {
    const char* setting = std::getenv("KILN_LOAD_SECONDS");
    const auto now = std::chrono::steady_clock::now;
    const auto end = now() + std::chrono::seconds(setting ? std::atoi(setting) : 0);
    const ExpectNothingLeft check;
    std::atomic<int> lives = 0;
    {
        std::vector<std::jthread> threads;
        for (unsigned index = 0; index < 8; ++index) {
            threads.emplace_back([&, index] {
                std::mt19937 random(index);
                for (int round = 0; round < 4 || now() < end; ++round, ++lives) live_once(random);
            });
        }
    }
    std::printf("%d runtimes\n", lives.load());
}

}  // namespace
}  // namespace kiln
