#pragma once

#include <cstddef>

namespace kiln::gc {

/// Zeroed memory that one thread allocates objects from. Generated code advances `next` if the result does not pass
/// `limit`, and stores the type, and any length, before the next safepoint. Objects with finalizers never come this
/// way.
struct AllocationBuffer {
    size_t room() const { return static_cast<size_t>(limit - next); }

    char* next = nullptr;
    char* limit = nullptr;
};

}  // namespace kiln::gc
