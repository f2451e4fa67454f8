#include "os/named_lock.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

namespace kiln {
namespace {

TEST(NamedLock, ExcludesOtherOpenersAndReportsAbandonment) {
    std::string name = "kiln-test-" + std::to_string(getpid());
    EXPECT_EQ(NamedLock::open(name, true, false), nullptr);
    auto first = NamedLock::open(name, true, true), second = NamedLock::open(name, true, false);
    ASSERT_NE(second, nullptr);
    EXPECT_TRUE(first->was_created());
    EXPECT_FALSE(second->was_created());

    EXPECT_EQ(second->try_lock(), NamedLock::Attempt::taken);
    EXPECT_EQ(first->try_lock(), NamedLock::Attempt::busy);
    second->unlock(false);
    EXPECT_EQ(first->try_lock(), NamedLock::Attempt::taken);
    first.reset();
    EXPECT_EQ(second->try_lock(), NamedLock::Attempt::taken_abandoned);
    second.reset();
    EXPECT_EQ(NamedLock::open(name, true, false), nullptr);
}

TEST(NamedLock, GlobalAndSessionNamesAreApart) {
    std::string name = "kiln-test-" + std::to_string(getpid());
    auto global = NamedLock::open(name, true, true);
    EXPECT_EQ(NamedLock::open(name, false, false), nullptr);
}

}  // namespace
}  // namespace kiln
