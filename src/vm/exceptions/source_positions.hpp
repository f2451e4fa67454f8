#pragma once

#include <span>
#include <string>

#include "vm/editing/revisions.hpp"
#include "vm/exceptions/exceptions.hpp"

namespace kiln::vm {

struct SourcePosition {
    std::string file;
    uint32_t line = 0;  ///< 0 if it is unknown.
    uint32_t column = 0;
};

/// Where a method's body is described.
struct MethodSymbols {
    std::shared_ptr<const metadata::Pdb> pdb;  ///< Null if there is none, or it is damaged.
    metadata::Token token;                     ///< The method's, in that PDB.
};

MethodSymbols symbols_of(Runtime& runtime, types::Assembly& assembly, metadata::Token method,
                         uint32_t edition = latest_edition);

/// Gives an assembly its PDB, unless it has one.
void attach_pdb(Runtime& runtime, types::Assembly& assembly, std::unique_ptr<metadata::Pdb> pdb);

/// The same, but ignores one that is damaged or from another build, as .NET does.
void offer_pdb(Runtime& runtime, types::Assembly& assembly, std::span<const uint8_t> bytes);

/// From the assembly's PDB, which is opened at most once. A damaged one gives no position.
SourcePosition locate_source(Runtime& runtime, const TraceEntry& entry);

/// One line for each method, in the style of `Exception.StackTrace`, with repeats counted. Runs no managed code.
std::string format_trace(Runtime& runtime, std::span<const TraceEntry> trace);

}  // namespace kiln::vm
