#include "cil/body.hpp"

#include <fmt/core.h>

namespace kiln::cil {
namespace {

void check_targets(const Body& body) {
    for (const Instruction& instruction : body.instructions) {
        instruction.for_each_target([&](uint32_t target) {
            if (body.index_at[target] != Body::no_instruction) return;
            throw InvalidProgram(instruction.offset,
                                 fmt::format("branch to IL_{:04x}, which is inside an instruction", target));
        });
    }
}

Region resolve(const ExceptionClause& clause, const Body& body) {
    auto fail = [&](std::string_view cause) {
        throw InvalidProgram(clause.try_offset, fmt::format("the exception clause that starts here {}", cause));
    };
    auto index = [&](uint64_t start, uint32_t length = 0) {
        uint64_t offset = start + length;
        if (offset >= body.index_at.size()) fail("reaches outside the method");
        if (body.index_at[offset] == Body::no_instruction) {
            fail(fmt::format("has a bound at IL_{:04x}, which is inside an instruction", offset));
        }
        return body.index_at[offset];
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

}  // namespace

void decode_body(Bytes code, std::span<const ExceptionClause> clauses, Body& body) {
    body.instructions.clear();
    body.regions.clear();
    body.index_at.assign(code.size() + 1, Body::no_instruction);
    for (uint32_t offset = 0; offset < code.size(); offset = body.instructions.back().next) {
        body.index_at[offset] = static_cast<uint32_t>(body.instructions.size());
        body.instructions.push_back(decode(code, offset));
    }
    body.index_at.back() = static_cast<uint32_t>(body.instructions.size());
    check_targets(body);
    for (const ExceptionClause& clause : clauses) body.regions.push_back(resolve(clause, body));
}

Body decode_body(Bytes code, std::span<const ExceptionClause> clauses) {
    Body body;
    decode_body(code, clauses, body);
    return body;
}

}  // namespace kiln::cil
