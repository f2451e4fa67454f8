#pragma once

#include <cstddef>
#include <exception>

#include "gc/roots.hpp"

namespace kiln::gc {

struct HeapState;

struct YoungPlan {
    size_t evacuated_bytes = 0;  ///< How much of the old candidates to move too; see `Evacuation::plan`.
    /// Leaves the dead with finalizers to a full collection in the same pause, which must see them die together with
    /// the old objects that only they refer to.
    bool defers_finalization = false;
    /// Makes every young object old without tracing it. Not while a full collection marks or evacuates.
    bool promotes_all = false;
};

struct YoungResult {
    size_t promoted_bytes = 0;  ///< Includes the old objects that were evacuated and survived.
    size_t traced_bytes = 0;
    size_t evacuated_bytes = 0;
    size_t moved_bytes = 0;
    size_t root_bytes = 0;   ///< Stacks, slots and dirty cards looked at.
    size_t fixed_bytes = 0;  ///< Those of them that any young collection would have looked at.
    size_t queued_finalizers = 0;
    std::exception_ptr embedder_error;
};

/// Afterwards every object is old. If this throws, it has changed nothing.
YoungResult collect_young(HeapState& heap, const Roots& roots, const YoungPlan& plan);

}  // namespace kiln::gc
