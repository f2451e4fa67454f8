#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <kiln/runtime.hpp>
#include <memory>
#include <thread>

#include "api/semaphore.hpp"

namespace kiln {

/// Runs a method, and interrupts it from another thread `delay` after it has called `Started`.
inline void expect_interrupted(Runtime& runtime, const Assembly& assembly, const std::string& method,
                               std::chrono::milliseconds delay) {
    const auto started = std::make_shared<Semaphore>();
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
