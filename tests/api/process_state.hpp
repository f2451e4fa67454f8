#pragma once

#include <gtest/gtest.h>

#include <thread>

#include "api/fixture.hpp"
#include "os/files.hpp"

namespace kiln {

/// Expects the process to have, at the end of a scope, no more descriptors and threads than at its start.
class ExpectNothingLeft {
public:
    ExpectNothingLeft() {
        Script().game.function<Object()>("System.Guid.NewGuid")();  // the framework opens /dev/urandom for good
        threads_ = count("task");
        descriptors_ = count("fd");
    }
    ExpectNothingLeft(const ExpectNothingLeft&) = delete;
    ~ExpectNothingLeft() {
        // A thread that has been joined stays in /proc for a moment.
        for (int tries = 0; tries < 2000 && count("task") > threads_; ++tries) {
            std::this_thread::sleep_for(std::chrono::milliseconds(5));
        }
        EXPECT_LE(count("task"), threads_);
        EXPECT_LE(count("fd"), descriptors_);
    }

private:
    static size_t count(const std::string& folder) { return files::list("/proc/self/" + folder).size(); }

    size_t threads_;
    size_t descriptors_;
};

}  // namespace kiln
