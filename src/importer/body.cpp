#include "importer/body.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "importer/late_binding.hpp"

namespace kiln::importer {

using cil::InvalidProgram;
using metadata::ClauseKind;

namespace {

constexpr std::string_view no_such_variable = "there is no such argument or local";

/// The size of each one-byte opcode's instruction, if it touches no variable and simply goes on; else 0.
constexpr std::array<uint8_t, 256> plain_sizes = [] {
    using enum cil::Op;
    std::array<uint8_t, 256> sizes{};
    for (size_t byte = 0; byte < cil::two_byte_lead; ++byte) {
        const cil::OpInfo& info = cil::op_table[byte];
        const cil::Op op = info.general;
        const bool has_variable =
            op == ldarg || op == ldarga || op == starg || op == ldloc || op == ldloca || op == stloc;
        if (!has_variable && (info.flow == cil::Flow::next || info.flow == cil::Flow::call)) sizes[byte] = info.size;
    }
    return sizes;
}();

bool filter_contains(const metadata::ExceptionClause& clause, uint32_t offset) {
    return clause.kind == ClauseKind::filter && offset >= clause.filter_offset() && offset < clause.handler_offset;
}

bool may_follow(cil::Op prefix, const cil::Instruction& next) {
    using enum cil::Op;
    const cil::Op op = next.general;
    const bool is_call = op == call || op == callvirt || op == calli;
    const bool accesses_memory = name(op).find("ind.") != std::string_view::npos || op == ldfld || op == stfld ||
                                 op == ldobj || op == stobj || op == initblk || op == cpblk;
    switch (prefix) {
    case constrained: return op == call || op == callvirt || op == ldftn;
    case tail: return is_call;
    case readonly: return is_call || op == ldelema;
    case unaligned: return accesses_memory;
    case volatile_: return accesses_memory || op == ldsfld || op == stsfld;
    default: return true;
    }
}

void check_prefix(cil::Bytes code, const cil::Instruction& prefix) {
    cil::Instruction next = prefix;
    while (next.info().flow == cil::Flow::prefix && next.next < code.size()) next = cil::decode(code, next.next);
    if (!may_follow(prefix.op, next))
        throw InvalidProgram(prefix.offset, fmt::format("{} does not apply to {}", name(prefix.op), name(next.op)));
}

}  // namespace

struct Body::Mark {
    uint32_t loop_end = 0;
    uint8_t predecessors = 0;
    bool starts_instruction = false;
    bool starts_block = false;
    bool is_fallen_into = false;
    bool follows_throw = false;

    void add_edges(unsigned count) {
        starts_block = true;
        predecessors = static_cast<uint8_t>(std::min(predecessors + count, 2U));
    }
};

Body::Body(Method* method, const Implementation& implementation, Arena& arena, const LateBinding* binding)
    : own_signature(binding != nullptr ? binding->signature() : method->signature()), late(binding) {
    argument_count = static_cast<uint32_t>(own_signature.parameters.size()) + (own_signature.has_this ? 1 : 0);
    if (implementation.kind == Implementation::Kind::stub) {
        stub_ = static_cast<const StubBody*>(implementation.source);
        code = stub_->code;
        clauses = stub_->clauses;
        locals = stub_->locals;
    } else {
        auto* source = static_cast<Method*>(const_cast<void*>(implementation.source));
        metadata::MethodBody body = implementation.version != nullptr ? *implementation.version : source->body();
        assembly_ = source->assembly();
        context_ = source->context();
        if (assembly_->dynamic() != nullptr) emitted = source;
        code = body.code;
        clauses = arena.copy<metadata::ExceptionClause>(body.clauses);
        locals = late != nullptr                     ? late->locals(arena)
                 : implementation.version != nullptr ? source->locals_of(body, arena)
                                                     : source->locals();
        zeroes_locals = body.init_locals;
    }
    scan(arena);
}

void Body::scan(Arena& arena) {
    if (code.empty()) throw InvalidProgram(0, "the method has no instructions");
    if (code.size() > Facts::max_size) {
        throw InvalidProgram(0, fmt::format("the method has more than {} bytes of code", Facts::max_size));
    }
    variables = arena.array<VariableUse>(argument_count + locals.size());
    std::span<Mark> marks = arena.array<Mark>(code.size() + 1);
    facts.size = code.size();
    marks[0].add_edges(1);
    if (!clauses.empty()) mark_clauses(marks, arena);
    for (uint32_t offset = 0; offset < code.size();) {
        marks[offset].starts_instruction = true;
        if (const uint32_t size = plain_sizes[code[offset]]; size != 0 && size <= code.size() - offset) {
            facts.has_call |= cil::op_table[code[offset]].flow == cil::Flow::call;
            marks[offset += size].is_fallen_into = true;
            continue;
        }
        cil::Instruction instruction = cil::decode(code, offset);
        note(instruction, marks);
        offset = instruction.next;
    }
    make_blocks(marks, arena);
}

void Body::mark_clauses(std::span<Mark> marks, Arena& arena) {
    clause_map = ClauseMap(clauses, code.size(), arena);
    for (uint32_t bound : clause_map.bounds()) marks[bound].starts_block = true;
    for (const metadata::ExceptionClause& clause : clauses) {
        marks[clause.handler_offset].add_edges(2);
        if (clause.kind == ClauseKind::filter) marks[clause.filter_offset()].add_edges(1);
        if (clause.kind == ClauseKind::filter || clause.kind == ClauseKind::catch_) facts.needs_own_frame = true;
    }
}

void Body::note(const cil::Instruction& instruction, std::span<Mark> marks) {
    using enum cil::Op;
    cil::Flow flow = instruction.info().flow;
    marks[instruction.next].is_fallen_into = cil::falls_through(flow);
    marks[instruction.next].follows_throw = flow == cil::Flow::throw_;
    switch (instruction.general) {
    case ldarg:
    case ldarga:
    case starg: return note_variable(instruction, instruction.index(), argument_count);
    case ldloc:
    case ldloca:
    case stloc: return note_variable(instruction, argument_count + instruction.index(), variables.size());
    case ret: facts.returns = true; break;
    case jmp: facts.returns = true; [[fallthrough]];
    case tail:
        makes_tail_calls = true;
        facts.needs_own_frame = true;
        break;
    case localloc: allocates_on_stack = true; [[fallthrough]];
    case arglist: facts.needs_own_frame = true; break;
    default: break;
    }
    if (flow == cil::Flow::call) facts.has_call = true;
    if (flow == cil::Flow::prefix) check_prefix(code, instruction);
    if (flow == cil::Flow::next || flow == cil::Flow::call || flow == cil::Flow::prefix) return;
    marks[instruction.next].starts_block = true;
    instruction.for_each_target([&](uint32_t target) {
        facts.has_branch = true;
        if (!clauses.empty()) check_branch(instruction, target);
        marks[target].add_edges(instruction.general == leave ? 2 : 1);
        if (target > instruction.offset) return;
        facts.has_loop = true;
        marks[target].loop_end = instruction.next;
    });
}

void Body::note_variable(const cil::Instruction& instruction, uint32_t index, size_t limit) {
    using enum cil::Op;
    if (index >= limit) return;  // an error only if it can be reached
    VariableUse& use = variables[index];
    if (instruction.general == ldarga || instruction.general == ldloca) ++use.addresses;
    if ((instruction.general == starg || instruction.general == stloc) && use.stores < 2) ++use.stores;
    if (use.in_filter) return;
    for (uint16_t around : clause_map.around(instruction.offset)) {
        use.in_filter |= filter_contains(clauses[around], instruction.offset);
    }
}

/// Checks that a branch does not leave a filter. Filters are imported only when an exception reaches them, which would
/// be too late to reject the method.
void Body::check_branch(const cil::Instruction& instruction, uint32_t target) const {
    for (uint16_t around : clause_map.around(instruction.offset)) {
        if (filter_contains(clauses[around], instruction.offset) && !filter_contains(clauses[around], target)) {
            throw InvalidProgram(instruction.offset, "control leaves a filter other than at its end");
        }
    }
}

void Body::make_blocks(std::span<Mark> marks, Arena& arena) {
    ArenaVector<IlBlock> found;
    ArenaVector<uint32_t> open_loops;
    for (uint32_t offset = 0; offset < code.size(); ++offset) {
        Mark& mark = marks[offset];
        if (!mark.starts_block) continue;
        if (!mark.starts_instruction) throw InvalidProgram(offset, "a branch or clause leads into an instruction");
        if (mark.is_fallen_into) mark.add_edges(1);
        while (!open_loops.empty() && open_loops.back() <= offset) open_loops.pop_back();
        if (mark.loop_end != 0) open_loops.push_back(arena, mark.loop_end);
        auto depth = static_cast<uint8_t>(std::min(open_loops.size(), 255U));
        if (!found.empty()) found.back().throws = mark.follows_throw;
        found.push_back(arena, {offset, mark.loop_end, mark.predecessors, depth});
    }
    found.back().throws = marks[code.size()].follows_throw;
    blocks = found.span();
}

uint32_t Body::block_at(uint32_t offset) const {
    auto found = std::lower_bound(blocks.begin(), blocks.end(), offset,
                                  [](const IlBlock& block, uint32_t at) { return block.offset < at; });
    if (found == blocks.end()) throw InvalidProgram(offset, "control falls off the end of the method");
    return static_cast<uint32_t>(found - blocks.begin());
}

uint32_t Body::end_of(uint32_t block) const {
    return block + 1 < blocks.size() ? blocks[block + 1].offset : static_cast<uint32_t>(code.size());
}

uint32_t Body::argument(const cil::Instruction& instruction) const {
    if (instruction.index() >= argument_count) throw InvalidProgram(instruction.offset, no_such_variable);
    return instruction.index();
}

uint32_t Body::local(const cil::Instruction& instruction) const {
    if (instruction.index() >= locals.size()) throw InvalidProgram(instruction.offset, no_such_variable);
    return argument_count + instruction.index();
}

template <class T>
T* Body::entity(cil::Token token) const {
    return static_cast<T*>(const_cast<void*>(stub_->entities[token.row() - 1]));
}

Type* Body::type(cil::Token token) const {
    return stub_ != nullptr ? entity<Type>(token) : assembly_->resolve_type(token, context_);
}

Method* Body::method(cil::Token token) const {
    return stub_ != nullptr ? entity<Method>(token) : assembly_->resolve_method(token, context_);
}

Field* Body::field(cil::Token token) const {
    return stub_ != nullptr ? entity<Field>(token) : assembly_->resolve_field(token, context_);
}

Type* Body::type_of(Field* field) const { return late != nullptr ? late->type_of(field) : field->type(); }

const types::Signature& Body::signature(cil::Token token) const {
    return stub_ != nullptr ? *entity<types::Signature>(token) : *assembly_->resolve_signature(token, context_);
}

bool Body::is_field(cil::Token token) const {
    return stub_ != nullptr ? token.table() == metadata::Table::field : assembly_->is_field_token(token);
}

metadata::Bytes Body::string(cil::Token token) const {
    if (stub_ != nullptr) return *entity<metadata::Bytes>(token);
    return assembly_->image().user_string(token);
}

}  // namespace kiln::importer
