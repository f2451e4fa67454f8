#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::assembler {

/// If the text is a listing from objdump, gdb, RyuJIT or kiln, the same as assembly text, line for line. Throws
/// `Error`, with the line, where the listing leaves out what an instruction refers to. `notes` gets a sentence for
/// each way in which the result differs from the listing.
std::optional<std::string> source_of_listing(std::string_view text, std::vector<std::string>& notes);

}  // namespace kiln::assembler
