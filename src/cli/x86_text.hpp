#pragma once

#include <kiln/disassembler.hpp>

#include "cli/json.hpp"

namespace kiln::cli {

/// The argument itself, or standard input for `-`.
std::string assembly_text(const std::string& argument);

/// Adds the key `instructions` to the open object.
void write_instructions(JsonWriter& json, const x86::Code& code, const x86::ListingOptions& options = {});

}  // namespace kiln::cli
