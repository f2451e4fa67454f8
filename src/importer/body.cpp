#include "importer/body.hpp"

#include <algorithm>

namespace kiln::importer {

using cil::InvalidProgram;
using metadata::ClauseKind;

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

Body::Body(Method* method, const Implementation& implementation, Arena& arena) {
    const types::Signature& own = method->signature();
    argument_count = static_cast<uint32_t>(own.parameters.size()) + (own.has_this ? 1 : 0);
    if (implementation.kind == Implementation::Kind::stub) {
        stub_ = static_cast<const StubBody*>(implementation.source);
        code = stub_->code;
        clauses = stub_->clauses;
        locals = stub_->locals;
    } else {
        auto* source = static_cast<Method*>(const_cast<void*>(implementation.source));
        metadata::MethodBody body = source->body();
        assembly_ = source->assembly();
        context_ = source->context();
        code = body.code;
        clauses = arena.copy<metadata::ExceptionClause>(body.clauses);
        locals = source->locals();
        zeroes_locals = body.init_locals;
    }
    scan(arena);
}

void Body::scan(Arena& arena) {
    if (code.empty()) throw InvalidProgram(0, "the method has no instructions");
    variables = arena.array<VariableUse>(argument_count + locals.size());
    std::span<Mark> marks = arena.array<Mark>(code.size() + 1);
    facts.size = std::min<size_t>(code.size(), 0xFFFFFF);
    facts.is_known = true;
    marks[0].add_edges(1);
    mark_clauses(marks);
    for (uint32_t offset = 0; offset < code.size();) {
        cil::Instruction instruction = cil::decode(code, offset);
        marks[offset].starts_instruction = true;
        note(instruction, marks);
        offset = instruction.next;
    }
    make_blocks(marks, arena);
}

void Body::mark_clauses(std::span<Mark> marks) {
    auto mark_range = [&](uint64_t begin, uint64_t end) {
        if (begin >= end || end > code.size()) throw InvalidProgram(0, "an exception clause lies outside the method");
        marks[begin].starts_block = marks[end].starts_block = true;
    };
    for (const metadata::ExceptionClause& clause : clauses) {
        mark_range(clause.try_offset, uint64_t{clause.try_offset} + clause.try_length);
        mark_range(clause.handler_offset, uint64_t{clause.handler_offset} + clause.handler_length);
        marks[clause.handler_offset].add_edges(2);
        if (clause.kind == ClauseKind::filter) mark_range(clause.filter_offset(), clause.handler_offset);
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
    case jmp: facts.returns = facts.needs_own_frame = true; break;
    case localloc: allocates_on_stack = true; [[fallthrough]];
    case arglist:
    case tail: facts.needs_own_frame = true; break;
    default: break;
    }
    if (flow == cil::Flow::call) facts.has_call = true;
    if (flow == cil::Flow::next || flow == cil::Flow::call || flow == cil::Flow::prefix) return;
    marks[instruction.next].starts_block = true;
    instruction.for_each_target([&](uint32_t target) {
        facts.has_branch = true;
        marks[target].add_edges(instruction.general == leave ? 2 : 1);
        if (target > instruction.offset) return;
        facts.has_loop = true;
        marks[target].loop_end = instruction.next;
    });
}

void Body::note_variable(const cil::Instruction& instruction, uint32_t index, size_t limit) {
    using enum cil::Op;
    if (index >= limit) throw InvalidProgram(instruction.offset, "there is no such argument or local");
    VariableUse& use = variables[index];
    if (instruction.general == ldarga || instruction.general == ldloca) ++use.addresses;
    if ((instruction.general == starg || instruction.general == stloc) && use.stores < 2) ++use.stores;
    if (!facts.needs_own_frame) return;  // then it has no filter
    for (const metadata::ExceptionClause& clause : clauses) {
        use.in_filter |= clause.kind == ClauseKind::filter && instruction.offset >= clause.filter_offset() &&
                         instruction.offset < clause.handler_offset;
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

namespace {

// A method's slot holds nothing, its `Facts` shifted left and made odd, or the address of its kept `Body`.

void remember(Method* method, Facts facts) {
    uintptr_t word = uintptr_t{load_unaligned<uint32_t>(&facts)} << 1 | 1;
    method->user(method_facts_slot).store(reinterpret_cast<void*>(word), std::memory_order_relaxed);
}

const Body* kept_body(const void* word) {
    return (reinterpret_cast<uintptr_t>(word) & 1) == 0 ? static_cast<const Body*>(word) : nullptr;
}

constexpr Facts unusable{.is_known = true, .returns = true, .needs_own_frame = true};

}  // namespace

Body Body::of_inlinee(Method* method, const Implementation& implementation, Arena& arena) {
    constexpr size_t largest_kept = 128;
    types::UserSlot& slot = method->user(method_facts_slot);
    void* word = slot.load(std::memory_order_acquire);
    if (const Body* kept = kept_body(word)) return *kept;
    Body body(method, implementation, arena);
    if (body.code.size() > largest_kept || !body.clauses.empty()) return body;
    types::Loader& loader = method->loader();
    body.blocks = loader.copy<IlBlock>(body.blocks);
    body.variables = loader.copy<VariableUse>(body.variables);
    slot.compare_exchange_strong(word, loader.keep(body), std::memory_order_release, std::memory_order_relaxed);
    return body;
}

bool is_shorter_than(uint32_t size, const Implementation& implementation) {
    if (implementation.kind == Implementation::Kind::stub) {
        return static_cast<const StubBody*>(implementation.source)->code.size() < size;
    }
    return static_cast<const Method*>(implementation.source)->body().code.size() < size;
}

Facts facts_of(Method* method, const Implementation& implementation, Arena& arena) {
    void* word = method->user(method_facts_slot).load(std::memory_order_acquire);
    if (const Body* kept = kept_body(word)) return kept->facts;
    auto bits = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(word) >> 1);
    auto facts = load_unaligned<Facts>(&bits);
    if (facts.is_known) return facts;
    try {
        facts = Body(method, implementation, arena).facts;
    } catch (const Error&) {
        facts = unusable;  // the method reports it when it is called
    }
    remember(method, facts);
    return facts;
}

void forbid_inlining(Method* method) { remember(method, unusable); }

}  // namespace kiln::importer
