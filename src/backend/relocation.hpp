#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "code/code_memory.hpp"

namespace kiln::backend {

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

/// What it takes to move a block.
struct Relocations {
    std::vector<Relocation> places;
    std::vector<CodeFrame> frames;
};

/// Publishes a copy of a block's bytes in which the relocations have these targets. Its unwind data is made anew.
/// Returns nothing if a target is out of its branch's reach.
std::optional<code::Block> install_relocated(std::span<const std::byte> bytes, const Relocations& relocations);

}  // namespace kiln::backend
