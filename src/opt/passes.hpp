#pragma once

#include "opt/context.hpp"

namespace kiln::opt {

/// Folds constant branches, removes empty blocks and the pads that nothing can throw to, and joins straight runs.
void clean_graph(Context& context);

/// Turns the slots whose address does not escape into SSA values, one for each scalar in them.
void promote_slots(Context& context);

/// Folds and numbers values down the dominator tree, using what branches, checks and stores have established.
void simplify(Context& context);

/// Removes what no effect depends on, and the phis that merge a value with itself.
void remove_dead_code(Context& context);

}  // namespace kiln::opt
