#pragma once

#include <string_view>

#include "ir/function.hpp"

namespace kiln::ir {

/// Checks the edges, the places and types of the instructions, and that each definition dominates its uses, in the
/// reachable blocks. Throws `InternalError` with the first fault, `stage` and a listing.
void verify(const Function& function, std::string_view stage = "building");

}  // namespace kiln::ir
