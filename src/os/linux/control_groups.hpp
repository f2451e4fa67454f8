#pragma once

#include <cstdint>
#include <string>

namespace kiln {

/// The limits that Linux control groups, of version 1 or 2, put on this process. What cannot be read is no limit.
class ControlGroups {
public:
    static constexpr uint64_t unlimited = UINT64_MAX;

    /// `root` goes before every path, such as /proc/self/cgroup.
    explicit ControlGroups(const std::string& root = "");

    /// The quota of processor time, rounded up to whole processors.
    uint64_t processor_limit() const;
    uint64_t memory_limit() const;
    /// The bytes that count against the limit, less the cached files that the system would drop first.
    uint64_t memory_in_use() const;

private:
    struct Group {
        std::string mount;   ///< The folder of the highest ancestor that can be seen.
        std::string folder;  ///< Empty if there is no such group.
        bool is_version_2 = false;

        uint64_t least_up_to_mount(uint64_t (*limit_in)(const std::string& folder)) const;
    };

    Group processor_;
    Group memory_;
};

}  // namespace kiln
