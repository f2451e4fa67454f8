#pragma once

#include <string>
#include <string_view>

#include "ir/function.hpp"

// The IR as text; docs/compiler.md has the syntax.

namespace kiln::ir {

enum class Numbering : uint8_t {
    actual,   // the indices in the function, which stay the same from pass to pass; with block weights
    compact,  // in order of appearance, for comparing
};

std::string print(const Function& function, Numbering numbering = Numbering::actual);

/// Fills a new function, folding nothing. Throws `Error` with the line of the first mistake.
void parse(std::string_view text, Function& function);

}  // namespace kiln::ir
