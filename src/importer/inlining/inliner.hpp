#pragma once

#include "importer/calls.hpp"

namespace kiln::importer {

enum class InlineResult : uint8_t { inlined, refused, never_returns };

/// Thrown when an inlinee turns out to be invalid, or to need an assembly. It will not be chosen again, so the import
/// can start over.
struct InliningFailed {};

/// Reads the callee's CIL into the current block if that is likely to pay, and sets `call.result`.
InlineResult try_inline(Emitter& e, Call& call);

/// Whether the current block runs too seldom to spend code on.
inline bool is_cold(const Emitter& e) { return e.weight < 0.01F; }

}  // namespace kiln::importer
