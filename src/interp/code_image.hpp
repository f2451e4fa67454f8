#pragma once

#include <optional>
#include <vector>

#include "interp/interpreter.hpp"

namespace kiln::interp {

/// Code and its tables in one block that can be moved, to any process that runs the same build.
struct CodeImage {
    std::vector<std::byte> bytes;
    std::vector<uint32_t> pointers;  ///< the offsets of the words that hold an offset into `bytes`
    std::vector<uint32_t> values;    ///< of the words that came from the IR, and so may be addresses
};

/// Of code that has not run yet. Empty if it calls C through a generated stub.
std::optional<CodeImage> image_of(const Code& code);

/// Turns a copy of an image's bytes, aligned to a word and with its `values` in place, into code.
Code* settle(std::byte* bytes, std::span<const uint32_t> pointers);

}  // namespace kiln::interp
