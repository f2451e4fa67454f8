#pragma once

#include <cstddef>

#include "os/thread.hpp"

namespace kiln::gc {

/// How much of a full collection one pause does. By default, all of it.
struct Slice {
    bool is_over(size_t bytes_done) const { return bytes_done >= quota && monotonic_now() >= deadline; }

    Deadline deadline = no_deadline;
    size_t quota = 0;  ///< Bytes to trace or sweep, even past the deadline.
    bool uses_helpers = false;
    bool ends_with_stage = false;  ///< For stress: lets the program run between the last stages of a marking.
};

}  // namespace kiln::gc
