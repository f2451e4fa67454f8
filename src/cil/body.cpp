#include "cil/body.hpp"

#include <fmt/core.h>

namespace kiln::cil {

void check_targets(const Instruction& instruction, std::span<const uint32_t> index_at) {
    instruction.for_each_target([&](uint32_t target) {
        if (target >= index_at.size() - 1) detail::fail_target(instruction.offset, static_cast<int32_t>(target));
        if (index_at[target] != Body::no_instruction) return;
        throw InvalidProgram(
            instruction.offset,
            fmt::format("invalid branch target: IL_{:04x} is in the middle of an instruction", target));
    });
}

Region resolve_clause(const ExceptionClause& clause, std::span<const uint32_t> index_at) {
    auto fail = [&](std::string_view cause) {
        throw InvalidProgram(clause.try_offset, fmt::format("invalid exception clause: it {}", cause));
    };
    auto index = [&](uint64_t start, uint32_t length = 0) {
        uint64_t offset = start + length;
        if (offset >= index_at.size()) fail("reaches outside the method");
        if (index_at[offset] == Body::no_instruction) {
            fail(fmt::format("has a bound at IL_{:04x}, which is inside an instruction", offset));
        }
        return index_at[offset];
    };
    Region region{clause.kind, index(clause.try_offset), index(clause.try_offset, clause.try_length),
                  index(clause.handler_offset), index(clause.handler_offset, clause.handler_length)};
    if (clause.try_length == 0 || clause.handler_length == 0) fail("has an empty block");
    if (clause.kind == ClauseKind::catch_) region.catch_type = clause.catch_type();
    if (clause.kind == ClauseKind::filter) {
        region.filter_begin = index(clause.filter_offset());
        if (region.filter_begin >= region.handler_begin) fail("has a filter that does not precede its handler");
    }
    uint32_t entry = clause.kind == ClauseKind::filter ? region.filter_begin : region.handler_begin;
    if (entry < region.try_end && region.try_begin < region.handler_end) fail("overlaps its own handler");
    return region;
}

Body decode_body(Bytes code, std::span<const ExceptionClause> clauses) {
    Body body;
    body.index_at.assign(code.size() + 1, Body::no_instruction);
    body.instructions.reserve(code.size() / 2);
    for (uint32_t offset = 0; offset < code.size(); offset = body.instructions.back().next) {
        body.index_at[offset] = static_cast<uint32_t>(body.instructions.size());
        body.instructions.push_back(decode(code, offset));
    }
    body.index_at.back() = static_cast<uint32_t>(body.instructions.size());
    for (const Instruction& instruction : body.instructions) check_targets(instruction, body.index_at);
    for (const ExceptionClause& clause : clauses) body.regions.push_back(resolve_clause(clause, body.index_at));
    return body;
}

}  // namespace kiln::cil
