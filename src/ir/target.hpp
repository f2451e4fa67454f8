#pragma once

#include <cstdint>

namespace kiln::ir {

/// What the importer and the optimiser know of the processor that the code is for.
struct Target {
    /// Of the widest vector, which `Vector<T>` and the vectoriser use.
    uint32_t vector_bytes;
    /// Whether it has the operations and lanes that vector_ops.hpp marks with `neon`.
    bool has_neon;
    /// Whether an atomic operation can fault at a misaligned address.
    bool atomics_need_alignment;
};

#if defined(__aarch64__)
inline constexpr Target target{.vector_bytes = 16, .has_neon = true, .atomics_need_alignment = true};
#else
inline constexpr Target target{.vector_bytes = 32, .has_neon = false, .atomics_need_alignment = false};
#endif

}  // namespace kiln::ir
