#pragma once

#include <gtest/gtest.h>

#include <kiln/runtime.hpp>
#include <semaphore>
#include <thread>

namespace kiln {

/// Runs a method, and interrupts it from another thread `delay` after it has called `Started`.
inline void expect_interrupted(Runtime& runtime, const Assembly& assembly, const std::string& method,
                               std::chrono::milliseconds delay) {
    const auto started = std::make_shared<std::counting_semaphore<>>(0);
    runtime.bind("Started", [started] { started->release(); });
    const std::jthread interrupter([&] {
        started->acquire();
        std::this_thread::sleep_for(delay);
        runtime.interrupt();
    });
    EXPECT_THROW(assembly.function<void()>(method)(), Interrupted) << method;
    started->release();  // in case the method failed before it got that far
}

}  // namespace kiln
