#include "vm/stopping/grace_clock.hpp"

#include <gtest/gtest.h>

namespace kiln::vm {
namespace {

constexpr uint64_t microsecond = 1000, millisecond = nanoseconds_per_millisecond;

/// The real time that passes until the clock shows 5 ms, if it is read after every `gap`.
uint64_t time_to_spend_grace(uint64_t gap) {
    GraceClock clock(0);
    Deadline now = gap;
    while (clock.read(now) < 5 * millisecond) now += gap;
    return now;
}

TEST(GraceClock, ShortGapsCountInFull) { EXPECT_EQ(time_to_spend_grace(10 * microsecond), 5 * millisecond); }

TEST(GraceClock, OneLongStallCostsLittle) {
    GraceClock clock(0);
    EXPECT_EQ(clock.read(300 * millisecond), 500 * microsecond);
    EXPECT_EQ(clock.read(300 * millisecond + microsecond), 501 * microsecond);
}

TEST(GraceClock, ALoopOfSlowCallsIsSoonCut) {
    EXPECT_EQ(time_to_spend_grace(millisecond), 6 * millisecond);
    EXPECT_EQ(time_to_spend_grace(100 * millisecond), 400 * millisecond);
}

TEST(GraceClock, SkippedTimeDoesNotCountAndSleepDoes) {
    GraceClock clock(0);
    clock.skip_to(50 * millisecond);
    EXPECT_EQ(clock.read(50 * millisecond), 0U);
    EXPECT_EQ(clock.sleep_until_spent(2 * millisecond), 52 * millisecond);
    EXPECT_EQ(clock.read(52 * millisecond), 2 * millisecond);
}

}  // namespace
}  // namespace kiln::vm
