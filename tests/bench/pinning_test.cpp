#include <gtest/gtest.h>
#include <sched.h>

#include <kiln/bench.hpp>
#include <kiln/error.hpp>

namespace kiln::bench {
namespace {

#if defined(__x86_64__)

TEST(Callable, IsCalledInThisThreadAndLeavesItUnpinned) {
    auto allowed_cores = [] {
        cpu_set_t cores;
        sched_getaffinity(0, sizeof cores, &cores);
        return CPU_COUNT(&cores);
    };
    int before = allowed_cores();
    int during = 0;
    EXPECT_GT(measure([&] { during = allowed_cores(); }, {.duration = Seconds(0.01)}).ns.value, 0);
    EXPECT_EQ(during, 1);
    EXPECT_THROW(measure([]() -> int { throw Error("stop"); }), Error);
    EXPECT_EQ(allowed_cores(), before);
}

#endif

}  // namespace
}  // namespace kiln::bench
