#pragma once

#include <map>
#include <tuple>

#include "importer/item.hpp"

namespace kiln::importer {

/// A value may stay on the stack around a loop and come back wider than it entered: a `float64` for a `float32`, or a
/// `native int` for an `int32`. By then the loop has been read with the narrow type, so the import starts again, and
/// remembers this.
struct Widenings {
    /// Thrown after an entry has been added.
    struct Found {};

    /// By method, offset of the block, and position on the stack.
    std::map<std::tuple<const Method*, uint32_t, size_t>, Kind> kinds;
};

}  // namespace kiln::importer
