#pragma once

#include <gtest/gtest.h>

#include <kiln/sdk.hpp>

#include "types/loader.hpp"

namespace kiln::types {

class TypesTest : public testing::Test {
protected:
    Loader loader{{.framework_directory = find_framework()}};
};

}  // namespace kiln::types
