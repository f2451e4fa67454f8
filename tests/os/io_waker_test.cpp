#include "os/io_waker.hpp"

#include <gtest/gtest.h>

#include <thread>

#include "os/linux/descriptors.hpp"

namespace kiln {
namespace {

bool is_woken(const IoWaker& waker) {
    DescriptorWait wait{waker.handle(), DescriptorWait::readable};
    return poll_descriptors({&wait, 1}, 0);
}

TEST(IoWaker, EndsOneWaitWithoutMakingTheIoReady) {
    IoWaker waker;
    waker.open();
    std::thread other([&] { waker.wake(); });
    EXPECT_FALSE(poll_descriptors({}, waker, no_deadline));
    other.join();
    EXPECT_FALSE(is_woken(waker));
}

TEST(IoWaker, KeepsAWakeThatCameBeforeTheWait) {
    IoWaker waker;
    waker.open();
    waker.wake();
    waker.open();
    EXPECT_TRUE(is_woken(waker));
}

TEST(IoWaker, DoesNotHideReadyIo) {
    IoWaker waker, source;
    waker.open();
    source.open();
    const DescriptorWait wait{source.handle(), DescriptorWait::readable};
    EXPECT_FALSE(poll_descriptors({&wait, 1}, waker, 0));
    source.wake();
    waker.wake();
    EXPECT_TRUE(poll_descriptors({&wait, 1}, waker, no_deadline));
}

}  // namespace
}  // namespace kiln
