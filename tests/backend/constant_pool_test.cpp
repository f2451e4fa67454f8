#include "backend/emit/constant_pool.hpp"

#include <gtest/gtest.h>

namespace kiln::backend {
namespace {

TEST(ConstantPool, SharesOnlyWholeConstants) {
    Arena arena;
    ConstantPool pool(arena);
    const uint64_t address = 0x7FFF'1234'5000;
    const uint32_t upper_half = 0x7FFF;
    const int64_t first = pool.constant(&address, sizeof address).value;
    const int64_t second = pool.constant(&upper_half, sizeof upper_half).value;
    EXPECT_GE(second, first + 8);
    EXPECT_EQ(pool.constant(&address, sizeof address).value, first);
    EXPECT_EQ(pool.constant(&upper_half, sizeof upper_half).value, second);
}

}  // namespace
}  // namespace kiln::backend
