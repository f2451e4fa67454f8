#pragma once

#include "importer/calls.hpp"

namespace kiln::importer {

enum class InlineResult : uint8_t { inlined, refused, never_returns };

/// Thrown to restart the import when an inlinee turns out to be invalid, or to need a missing assembly. That callee
/// will not be inlined again.
struct InliningFailed {};

/// Inlines the callee if that is likely to be profitable, and sets `call.result`.
InlineResult try_inline(Emitter& e, Call& call);

/// Whether the current block runs too rarely to justify larger code.
inline bool is_cold(const Emitter& e) { return e.weight < 0.01F; }

}  // namespace kiln::importer
