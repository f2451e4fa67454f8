#pragma once

#include "ir/function.hpp"

namespace kiln::opt {

/// Fills `function` with about `size` random statements, in the form that the importer gives: variables and structs in
/// slots, checked accesses to arrays and to `Node`s, loops, calls and handlers. Its parameters are two integers, a node
/// and two arrays.
void generate(ir::Function& function, uint64_t seed, int size);

}  // namespace kiln::opt
