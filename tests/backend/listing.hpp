#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "backend/backend.hpp"

namespace kiln::backend {

using Names = std::map<uint64_t, std::string>;

#define KILN_FIELD(field) \
    { offsetof(ir::ThreadState, field), #field }
/// By offset.
inline const Names thread_fields = {
    KILN_FIELD(limit),      KILN_FIELD(allocation.next), KILN_FIELD(allocation.limit), KILN_FIELD(pending),
    KILN_FIELD(exit.frame), KILN_FIELD(exit.stack),      KILN_FIELD(stopped_stack),    KILN_FIELD(caught)};
#undef KILN_FIELD

/// Only the offsets that something refers to get labels, and those are numbered in order, so that a change to one
/// instruction changes one line. An entry of the constant pool is shown as `[= value]`, and a jump table as its labels.
/// `names` replace whatever depends on where the stubs and the heap happen to be.
std::string list_code(const CompiledCode& code, const Names& names);

}  // namespace kiln::backend
