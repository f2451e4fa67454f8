#pragma once

#include <span>
#include <string>

#include "vm/exceptions/exceptions.hpp"

namespace kiln::vm {

struct SourcePosition {
    std::string file;
    uint32_t line = 0;  ///< 0 if it is unknown.
    uint32_t column = 0;
};

/// From the assembly's PDB, which is opened at most once. A damaged one gives no position.
SourcePosition locate_source(Runtime& runtime, const TraceEntry& entry);

/// One line for each method, in the style of `Exception.StackTrace`, with repeats counted. Runs no managed code.
std::string format_trace(Runtime& runtime, std::span<const TraceEntry> trace);

}  // namespace kiln::vm
