#include "importer/clause_map.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cil/decoder.hpp"

namespace kiln::importer {

using cil::InvalidProgram;
using metadata::ExceptionClause;

namespace {

constexpr size_t max_clauses = 10'000;
constexpr size_t max_clause_nesting = 1000;

struct Range {
    uint32_t begin, end;
};

/// The try block, then the handler with its filter.
std::array<Range, 2> ranges_of(const ExceptionClause& clause) {
    uint32_t entry = clause.kind == metadata::ClauseKind::filter ? clause.filter_offset() : clause.handler_offset;
    return {{{clause.try_offset, clause.try_end()}, {entry, clause.handler_end()}}};
}

void check(const ExceptionClause& clause, size_t code_size) {
    auto is_inside = [&](uint32_t begin, uint32_t end) { return begin < end && end <= code_size; };
    auto [guarded, handler] = ranges_of(clause);
    if (!is_inside(guarded.begin, guarded.end) || !is_inside(clause.handler_offset, handler.end) ||
        (clause.kind == metadata::ClauseKind::filter && !is_inside(handler.begin, clause.handler_offset))) {
        throw InvalidProgram(0, "an exception clause lies outside the method");
    }
    if (handler.begin < guarded.end && guarded.begin < handler.end) {
        throw InvalidProgram(guarded.begin, "a try block overlaps its own handler");
    }
}

}  // namespace

ClauseMap::ClauseMap(std::span<const ExceptionClause> clauses, size_t code_size, Arena& arena) {
    if (clauses.size() > max_clauses) {
        throw InvalidProgram(0, fmt::format("the method has more than {} exception clauses", max_clauses));
    }
    ArenaVector<uint32_t> bounds;
    bounds.push_back(arena, 0);
    for (const ExceptionClause& clause : clauses) {
        check(clause, code_size);
        bounds.push_back(arena, clause.handler_offset);
        for (Range range : ranges_of(clause)) {
            bounds.push_back(arena, range.begin);
            bounds.push_back(arena, range.end);
        }
    }
    std::sort(bounds.begin(), bounds.end());
    bounds_ = {bounds.begin(), std::unique(bounds.begin(), bounds.end())};
    lists_ = arena.array<ArenaVector<uint16_t>>(bounds_.size());
    for (size_t index = 0; index < clauses.size(); ++index) {
        for (Range range : ranges_of(clauses[index])) {
            for (size_t i = stretch_at(range.begin); bounds_[i] < range.end; ++i) {
                lists_[i].push_back(arena, static_cast<uint16_t>(index));
                if (lists_[i].size() <= max_clause_nesting) continue;
                throw InvalidProgram(bounds_[i],
                                     fmt::format("exception clauses nest more than {} deep", max_clause_nesting));
            }
        }
    }
}

size_t ClauseMap::stretch_at(uint32_t offset) const {
    return std::upper_bound(bounds_.begin(), bounds_.end(), offset) - bounds_.begin() - 1;
}

}  // namespace kiln::importer
