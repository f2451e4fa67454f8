#pragma once

#include <cstdint>
#include <span>

#include "code/code_memory.hpp"

namespace kiln::backend {

/// Whether the target lists its relocations, and has the function below.
#if defined(__x86_64__) && !defined(_WIN32)
inline constexpr bool can_relocate = true;
#else
inline constexpr bool can_relocate = false;
#endif

/// A place in compiled code whose bytes depend on an address.
struct Relocation {
    enum class Kind : uint8_t {
        value,         ///< a word that holds `target`, which may also be a plain number
        own_address,   ///< a word that points into the same block; `target` is its offset
        branch,        ///< a call or jump to `target`, in another block
        through_cell,  ///< a `branch` that is to go wherever the `Callable` at `target` leads
        bucket,        ///< the place of the key `target` in a `LookupTable`
    };

    uint32_t offset;
    Kind kind;
    uint64_t target;
};

/// Publishes a copy of a block's bytes in which the relocations have these targets.
code::Block install_relocated(std::span<const std::byte> bytes, std::span<const Relocation> relocations);

}  // namespace kiln::backend
