#pragma once

#include <string_view>

#include "ir/function.hpp"

namespace kiln::ir {

/// Checks the reachable blocks: their edges, the positions and types of their instructions, and that each definition
/// dominates its uses. Throws `InternalError` with the first fault, `stage` and a listing.
void verify(const Function& function, std::string_view stage = "building");

}  // namespace kiln::ir
