#include "cil/blocks.hpp"

#include <algorithm>
#include <map>

namespace kiln::cil {
namespace {

void sort_outer_first(std::vector<Block>& blocks) {
    std::stable_sort(blocks.begin(), blocks.end(), [](const Block& a, const Block& b) {
        return a.begin != b.begin ? a.begin < b.begin : a.end > b.end;
    });
}

bool is_nested(std::vector<Block> blocks) {
    sort_outer_first(blocks);
    std::vector<uint32_t> open_ends;
    for (const Block& block : blocks) {
        while (!open_ends.empty() && open_ends.back() <= block.begin) open_ends.pop_back();
        if (!open_ends.empty() && block.end > open_ends.back()) return false;
        open_ends.push_back(block.end);
    }
    return true;
}

}  // namespace

std::optional<std::vector<Block>> nest_blocks(std::span<const ExceptionClause> clauses) {
    std::vector<Block> blocks;
    std::map<std::pair<uint32_t, uint32_t>, uint32_t> statement_ends;  // by protected range
    for (const ExceptionClause& clause : clauses) {
        auto [entry, is_new] = statement_ends.try_emplace({clause.try_offset, clause.try_end()}, clause.try_end());
        if (is_new) blocks.push_back({clause.try_offset, clause.try_end(), Block::Role::try_, &clause});
        bool has_filter = clause.kind == ClauseKind::filter;
        if (entry->second != (has_filter ? clause.filter_offset() : clause.handler_offset)) return std::nullopt;
        if (has_filter) blocks.push_back({clause.filter_offset(), clause.handler_offset, Block::Role::filter, &clause});
        blocks.push_back({clause.handler_offset, clause.handler_end(), Block::Role::handler, &clause});
        entry->second = clause.handler_end();
    }

    // A try and its handlers, taken together, must nest too.
    std::vector<Block> ranges = blocks;
    for (auto [range, end] : statement_ends) ranges.push_back({range.first, end});
    if (!is_nested(std::move(ranges))) return std::nullopt;
    sort_outer_first(blocks);
    return blocks;
}

}  // namespace kiln::cil
