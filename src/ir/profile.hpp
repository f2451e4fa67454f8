#pragma once

#include <cstdint>
#include <vector>

namespace kiln::ir {

/// What the interpreter saw at one instruction of a method's CIL.
struct SiteProfile {
    static constexpr unsigned most_samples = 6;

    struct Sample {
        const void* value = nullptr;
        uint32_t count = 0;
    };

    uint32_t il_offset = 0;
    std::vector<uint32_t> edge_counts;  // of a profiled branch or jump_table, by successor
    uint32_t observed = 0;              // executions of an `observe`
    bool has_types = false;             // whether it saw receivers' types, or else the targets of calls
    Sample commonest[most_samples];     // the values that it saw most often, commonest first
};

struct Profile {
    uint32_t calls = 0;
    std::vector<SiteProfile> sites;  // sorted by offset
};

}  // namespace kiln::ir
