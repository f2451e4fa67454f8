#pragma once

#include <vector>

#include "cil/decoder.hpp"
#include "metadata/method_body.hpp"

namespace kiln::cil {

using metadata::ClauseKind;
using metadata::ExceptionClause;

/// An exception clause in instruction indices. Ends are exclusive.
struct Region {
    ClauseKind kind;
    uint32_t try_begin, try_end;
    uint32_t handler_begin, handler_end;
    uint32_t filter_begin;  ///< For a filter.
    Token catch_type;       ///< For a catch.
};

/// A decoded and validated body: every branch target and region bound starts an instruction.
struct Body {
    std::vector<Instruction> instructions;
    std::vector<Region> regions;
    /// For each offset up to and including the code's size, the index of the instruction there, or `no_instruction`.
    std::vector<uint32_t> index_at;

    static constexpr uint32_t no_instruction = ~0U;
};

/// Throws `InvalidProgram` at the first fault. The result points into `code`.
Body decode_body(Bytes code, std::span<const ExceptionClause> clauses = {});

// The two checks of `decode_body`, for a reader that continues after an error. `index_at` is as in `Body`.
void check_targets(const Instruction& instruction, std::span<const uint32_t> index_at);
Region resolve_clause(const ExceptionClause& clause, std::span<const uint32_t> index_at);

}  // namespace kiln::cil
