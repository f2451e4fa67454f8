#pragma once

#include "metadata/method_body.hpp"
#include "support/arena_vector.hpp"

namespace kiln::importer {

inline bool try_contains(const metadata::ExceptionClause& clause, uint32_t offset) {
    return offset >= clause.try_offset && offset < clause.try_end();
}

inline bool catches(const metadata::ExceptionClause& clause) {
    return clause.kind == metadata::ClauseKind::catch_ || clause.kind == metadata::ClauseKind::filter;
}

inline bool handler_contains(const metadata::ExceptionClause& clause, uint32_t offset) {
    return offset >= clause.handler_offset && offset < clause.handler_end();
}

/// An index from CIL offsets to the exception clauses that cover them.
class ClauseMap {
public:
    ClauseMap() = default;
    /// Throws `cil::InvalidProgram` if a clause is out of bounds or overlaps itself, or a limit is exceeded.
    ClauseMap(std::span<const metadata::ExceptionClause> clauses, size_t code_size, Arena& arena);

    /// The clauses whose try block, filter or handler holds `offset`, by rising index: inner ones first.
    std::span<const uint16_t> around(uint32_t offset) const {
        return bounds_.empty() ? std::span<const uint16_t>() : lists_[stretch_at(offset)].span();
    }
    /// The offsets at which a try block, filter or handler starts or ends, and 0.
    std::span<const uint32_t> bounds() const { return bounds_; }

private:
    size_t stretch_at(uint32_t offset) const;

    std::span<const uint32_t> bounds_;
    std::span<ArenaVector<uint16_t>> lists_;  ///< the clauses that cover each interval between two bounds
};

}  // namespace kiln::importer
