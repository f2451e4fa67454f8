#pragma once

#include <cstdint>
#include <set>

#include "assembler/layout.hpp"
#include "disasm/decoder.hpp"

namespace kiln::assembler {

/// A bit for each register, by its hardware number.
struct RegisterSet {
    uint16_t general = 0;
    uint16_t vector = 0;

    /// Adds the whole register of which `reg` is a part, if it is general or one of the first 16 vectors.
    void add(ZydisRegister reg);
};

/// What a function can do to its caller.
struct Effects {
    RegisterSet written;
    bool sets_direction = false;
    bool uses_stack = false;     ///< Other than to return.
    bool leaves = false;         ///< It calls or jumps to code that is not its own.
    std::set<size_t> functions;  ///< The offsets of the entry, and of whatever it calls.
};

/// Walks every path through the final bytes, so that instructions written as data count too. Throws `Error` if a path
/// runs off the end or into nonsense, misuses memory beside the code, or, with `check_processor`, meets an instruction
/// that this processor lacks.
Effects analyse(const Layout& layout, bool check_processor, size_t entry = 0);

}  // namespace kiln::assembler
