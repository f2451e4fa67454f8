#pragma once

#include <kiln/disassembler.hpp>

#include "cli/json.hpp"

namespace kiln::cli {

/// Adds the key `instructions` to the open object.
void write_instructions(JsonWriter& json, const x86::Code& code, const x86::ListingOptions& options = {});

}  // namespace kiln::cli
