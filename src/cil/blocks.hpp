#pragma once

#include <optional>

#include "cil/body.hpp"

namespace kiln::cil {

/// One pair of braces in a listing.
struct Block {
    enum class Role : uint8_t { try_, filter, handler };

    uint32_t begin, end;  ///< Offsets.
    Role role;
    const ExceptionClause* clause;
};

/// Turns valid clauses into nested blocks, in opening order; clauses with the same protected range share its block.
/// Empty if braces cannot express them: blocks overlap, or a handler does not directly follow what it protects.
std::optional<std::vector<Block>> nest_blocks(std::span<const ExceptionClause> clauses);

}  // namespace kiln::cil
