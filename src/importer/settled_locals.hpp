#pragma once

#include <optional>

#include "importer/body.hpp"

namespace kiln::importer {

/// Constant propagation into OSR code: for each local, the integer that it is certain to hold from `il_offset` on, as
/// after `int size = 256;`. Without this, OSR code would load it from the interpreter's frame as an unknown value.
std::span<const std::optional<int64_t>> settled_locals(const Body& body, uint32_t il_offset, Arena& arena);

}  // namespace kiln::importer
