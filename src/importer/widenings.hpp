#pragma once

#include <map>
#include <tuple>

#include "importer/item.hpp"

namespace kiln::importer {

/// Stack slots that must be widened at loop headers. A value may stay on the evaluation stack around a loop and come
/// back wider: a `float64` for a `float32`, or a `native int` for an `int32`. By then the loop has been imported with
/// the narrow type, so the wider one is recorded here and the import restarts.
struct Widenings {
    /// Thrown to restart the import, after an entry has been added.
    struct Found {};

    /// By method, offset of the block, and position on the stack.
    std::map<std::tuple<const Method*, uint32_t, size_t>, Kind> kinds;
};

}  // namespace kiln::importer
