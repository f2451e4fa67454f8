#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kiln::assembler {

/// If the text is a listing from objdump, gdb, RyuJIT or kiln, the same as assembly text, line for line. Throws
/// `Error`, with the line, where the listing leaves out what an instruction refers to.
std::optional<std::string> source_of_listing(std::string_view text);

}  // namespace kiln::assembler
