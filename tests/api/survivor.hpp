#pragma once

#include <gtest/gtest.h>

#include <kiln/runtime.hpp>
#include <string>
#include <string_view>

namespace kiln {

struct Survivor {
    explicit Survivor(Options options)
        : runtime((
              options.error_output = [](std::string_view) {}, options)),
          assembly(runtime.load(assembly_for("tests/api/survival.cs"))) {}

    void call(const std::string& method) const { assembly.function<void()>(method)(); }

    void expect_healthy() const {
        ASSERT_FALSE(runtime.damaged());
        call("Health.Check");
    }

    Runtime runtime;
    Assembly assembly;
};

}  // namespace kiln
