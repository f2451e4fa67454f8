#pragma once

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <kiln/runtime.hpp>
#include <memory>
#include <thread>

namespace kiln {

/// Runs a method, and interrupts it from another thread `delay` after it has called `Started`.
inline void expect_interrupted(Runtime& runtime, const Assembly& assembly, const std::string& method,
                               std::chrono::milliseconds delay) {
    // MinGW's `std::counting_semaphore` can miss a release.
    const auto started = std::make_shared<std::atomic<bool>>(false);
    runtime.bind("Started", [started] { *started = true; });
    const std::jthread interrupter([&] {
        while (!*started) std::this_thread::sleep_for(std::chrono::milliseconds(1));
        std::this_thread::sleep_for(delay);
        runtime.interrupt();
    });
    EXPECT_THROW(assembly.function<void()>(method)(), Interrupted) << method;
    *started = true;  // in case the method failed before it got that far
}

}  // namespace kiln
