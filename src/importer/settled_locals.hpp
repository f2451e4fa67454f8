#pragma once

#include <optional>

#include "importer/body.hpp"

namespace kiln::importer {

/// For each local, the integer that it is sure to hold from `il_offset` on, as after `int size = 256;`. Code that
/// starts at a loop would otherwise know it only as a word in the interpreter's frame.
std::span<const std::optional<int64_t>> settled_locals(const Body& body, uint32_t il_offset, Arena& arena);

}  // namespace kiln::importer
