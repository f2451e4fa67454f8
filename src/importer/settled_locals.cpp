#include "importer/settled_locals.hpp"

#include <algorithm>

namespace kiln::importer {

namespace {

/// Whether an exception that is thrown before `offset` can be handled after it.
bool is_skipped_by_a_handler(const Body& body, uint32_t offset) {
    return std::any_of(body.clauses.begin(), body.clauses.end(), [&](const metadata::ExceptionClause& clause) {
        return clause.try_offset <= offset && clause.handler_offset > offset;
    });
}

}  // namespace

// A local qualifies if its only store follows a constant in the same block, and no earlier branch can skip that store.
std::span<const std::optional<int64_t>> settled_locals(const Body& body, uint32_t il_offset, Arena& arena) {
    using enum cil::Op;
    const std::span<std::optional<int64_t>> values = arena.array<std::optional<int64_t>>(body.locals.size());
    std::optional<int64_t> on_top;
    uint32_t furthest_target = 0;
    for (uint32_t offset = 0, next_block = 0; offset < il_offset;) {
        if (next_block < body.blocks.size() && body.blocks[next_block].offset == offset) {
            ++next_block;
            on_top.reset();
        }
        const cil::Instruction instruction = cil::decode(body.code, offset);
        if (instruction.general == stloc && on_top && furthest_target < offset && instruction.index() < values.size()) {
            const VariableUse& use = body.variables[body.argument_count + instruction.index()];
            const bool is_only_store = use.stores == 1 && use.addresses == 0;
            if (is_only_store && !is_skipped_by_a_handler(body, offset)) values[instruction.index()] = on_top;
        }
        if (instruction.general == ldc_i4) {
            on_top = static_cast<int32_t>(instruction.operand);
        } else if (instruction.general == ldc_i8) {
            on_top = instruction.operand;
        } else if (instruction.general != conv_i8) {
            on_top.reset();
        }
        instruction.for_each_target([&](uint32_t target) { furthest_target = std::max(furthest_target, target); });
        offset = instruction.next;
    }
    return values;
}

}  // namespace kiln::importer
