#include "os/linux/control_groups.hpp"

#include <gtest/gtest.h>

#include "os/files.hpp"

namespace kiln {
namespace {

constexpr uint64_t unlimited = ControlGroups::unlimited;

class Groups : public testing::Test {
protected:
    ControlGroups with(std::initializer_list<std::pair<std::string, std::string>> contents) const {
        for (const auto& [path, content] : contents) {
            files::make_directories(files::parent(root.path() + path));
            files::write(root.path() + path, content);
        }
        return ControlGroups(root.path());
    }

    const files::TemporaryDirectory root;
};

TEST_F(Groups, TakesTheLeastLimitOfAnyAncestorInVersion2) {
    const ControlGroups groups = with({
        {"/proc/self/cgroup", "0::/pod/a:b\n"},
        {"/proc/self/mountinfo",
         "2 1 0:5 / /proc rw - proc proc rw\n3 1 0:6 / /c\\040g rw shared:4 - cgroup2 none rw\n"},
        {"/c g/pod/cpu.max", "250000 100000\n"},
        {"/c g/pod/memory.max", "9000\n"},
        {"/c g/pod/a:b/cpu.max", "max 100000\n"},
        {"/c g/pod/a:b/memory.max", "5000\n"},
        {"/c g/pod/a:b/memory.current", "4000\n"},
        {"/c g/pod/a:b/memory.stat", "active_file 7\ninactive_file 1000\n"},
    });
    EXPECT_EQ(groups.processor_limit(), 3U);
    EXPECT_EQ(groups.memory_limit(), 5000U);
    EXPECT_EQ(groups.memory_in_use(), 3000U);
}

TEST_F(Groups, FindsItsOwnGroupAtTheMountPointInVersion1) {
    const ControlGroups groups = with({
        {"/proc/self/cgroup", "5:cpuset:/other\n4:memory:/docker/1\n3:cpu,cpuacct:/docker/1\n0::/\n"},
        {"/proc/self/mountinfo",
         "1 1 0:1 /docker/1 /g/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
         "2 1 0:2 /docker/1 /g/cpuset rw - cgroup cgroup rw,cpuset\n"
         "3 1 0:3 /docker/1 /g/memory rw - cgroup cgroup rw,memory\n"
         "4 1 0:3 /docker/12 /g/neighbour rw - cgroup cgroup rw,memory\n"
         "5 1 0:4 / /g/unified rw - cgroup2 cgroup2 rw\n"},
        {"/g/cpu/cpu.cfs_quota_us", "200000\n"},
        {"/g/cpu/cpu.cfs_period_us", "100000\n"},
        {"/g/memory/memory.limit_in_bytes", "8000\n"},
        {"/g/memory/memory.usage_in_bytes", "600\n"},
    });
    EXPECT_EQ(groups.processor_limit(), 2U);
    EXPECT_EQ(groups.memory_limit(), 8000U);

    with({{"/g/cpu/cpu.cfs_quota_us", "-1\n"},
          {"/g/memory/memory.stat", "inactive_file 1\nhierarchical_memory_limit 7000\ntotal_inactive_file 100\n"}});
    EXPECT_EQ(groups.processor_limit(), unlimited);
    EXPECT_EQ(groups.memory_limit(), 7000U);
    EXPECT_EQ(groups.memory_in_use(), 500U);
}

TEST_F(Groups, TakesWhatIsMissingOrMalformedForNoLimit) {
    const auto expect_none = [](const ControlGroups& groups) {
        EXPECT_EQ(groups.processor_limit(), unlimited);
        EXPECT_EQ(groups.memory_limit(), unlimited);
        EXPECT_EQ(groups.memory_in_use(), 0U);
    };
    expect_none(with({}));
    expect_none(with({{"/proc/self/cgroup", "\n:\n0::/\n"}, {"/proc/self/mountinfo", " - cgroup2 \n"}}));
    expect_none(with({{"/proc/self/mountinfo", "3 1 0:6 / /g rw - cgroup2 none rw\n"},
                      {"/g/cpu.max", "5 0\n"},
                      {"/g/memory.max", "max\n"}}));
}

}  // namespace
}  // namespace kiln
