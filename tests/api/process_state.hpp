#pragma once

#include <gtest/gtest.h>

#include <thread>

#include "api/fixture.hpp"
#include "api/host_system.hpp"

namespace kiln {

/// Expects the process to have, at the end of a scope, no more handles and threads than at its start.
class ExpectNothingLeft {
public:
    ExpectNothingLeft() {
        Script().game.function<Object()>("System.Guid.NewGuid")();  // the framework opens /dev/urandom for good
        threads_ = count_threads();
        handles_ = count_handles();
    }
    ExpectNothingLeft(const ExpectNothingLeft&) = delete;
    ~ExpectNothingLeft() {
        // A thread that has been joined is still listed for a moment.
        for (int tries = 0; tries < 2000 && count_threads() > threads_; ++tries) {
            std::this_thread::sleep_for(std::chrono::milliseconds(5));
        }
        EXPECT_LE(count_threads(), threads_);
        EXPECT_LE(count_handles(), handles_);
    }

private:
    size_t threads_;
    size_t handles_;
};

}  // namespace kiln
