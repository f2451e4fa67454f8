#pragma once

#include "cil/body.hpp"

namespace kiln::cil {

/// An error-tolerant decoding of a body, for listings: every byte is covered, and a fault is recorded where
/// `decode_body` would throw.
struct Scan {
    struct Line {
        Instruction instruction;  ///< If it is not `decoded`, only `offset` and `next` have meaning.
        bool decoded = true;
        std::string fault;
    };

    std::vector<Line> lines;
    std::vector<std::string> clause_faults;  ///< One for each clause; empty if that is valid.
};

Scan scan(Bytes code, std::span<const ExceptionClause> clauses = {});

}  // namespace kiln::cil
