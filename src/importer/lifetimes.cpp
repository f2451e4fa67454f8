#include "importer/lifetimes.hpp"

#include <algorithm>

namespace kiln::importer {

namespace {

bool disables_optimization(const metadata::Image& image) {
    if (image.row_count(metadata::Table::assembly) == 0) return false;
    const cil::Token found =
        image.find_attribute(cil::Token(metadata::Table::assembly, 1), "System.Diagnostics", "DebuggableAttribute");
    if (!found) return false;
    // Both constructors have the flag that disables optimisation in the second byte after the prolog.
    const metadata::Bytes value = image.custom_attribute(found).value();
    return value.size() > 3 && (value[3] & 1) != 0;
}

constexpr size_t most_words = 1 << 20;

bool has_bit(std::span<const uint64_t> bits, uint32_t index) { return (bits[index / 64] >> index % 64 & 1) != 0; }
void set_bit(std::span<uint64_t> bits, uint32_t index) { bits[index / 64] |= uint64_t{1} << index % 64; }

}  // namespace

bool is_debug_build(types::Assembly& assembly) {
    enum : uint8_t { unknown, debug, release };
    std::atomic<uint8_t>& kind = assembly.upper().build_kind;
    // A dynamic assembly may get the attribute at any time.
    if (kind == unknown || assembly.dynamic() != nullptr)
        kind = disables_optimization(assembly.image()) ? debug : release;
    return kind == debug;
}

bool keeps_variables(Method* method) {
    types::Assembly& assembly = *method->assembly();
    return forbids_optimization(method) || (!assembly.is_in_framework() && is_debug_build(assembly));
}

/// A block's definitions and edges. A `leave` has an edge straight to its target; what a `finally` reads on the way is
/// kept live through `handlers`.
struct Lifetimes::Flow {
    std::span<uint64_t> written;
    ArenaVector<uint32_t> successors;
    ArenaVector<uint32_t> handlers;
};

Lifetimes::Lifetimes(Method* method, const Body& body, Arena& arena)
    : body_(body),
      keeps_variables_(keeps_variables(method)),
      words_(body.variables.size() / 64 + 1),
      last_stores_(arena.array<uint32_t>(body.variables.size())) {
    if (words_ * body.blocks.size() > most_words) return;
    live_ = arena.array<uint64_t>(words_ * body.blocks.size());
    const std::span<const Flow> flows = read_blocks(arena);
    while (propagate(flows)) continue;
}

std::span<Lifetimes::Flow> Lifetimes::read_blocks(Arena& arena) {
    using enum cil::Op;
    const std::span<Flow> flows = arena.array<Flow>(body_.blocks.size());
    for (uint32_t block = 0; block < flows.size(); ++block) {
        Flow& flow = flows[block];
        flow.written = arena.array<uint64_t>(words_);
        const auto read = [&](uint32_t variable) {
            if (!has_bit(flow.written, variable)) set_bit(live_at(block), variable);
        };
        const uint32_t start = body_.blocks[block].offset, end = body_.end_of(block);
        for (uint32_t offset = start; offset < end;) {
            const cil::Instruction instruction = cil::decode(body_.code, offset);
            const cil::Op op = instruction.general;
            offset = instruction.next;
            const uint32_t first = op == ldloc || op == stloc ? body_.argument_count : 0;
            if (op == ldarg || op == ldloc) read(first + instruction.index());
            for (uint32_t i = 0; op == jmp && i < body_.argument_count; ++i) read(i);
            if (op == starg || op == stloc) {
                set_bit(flow.written, first + instruction.index());
                last_stores_[first + instruction.index()] = offset;
            }
            instruction.for_each_target([&](uint32_t to) { flow.successors.push_back(arena, body_.block_at(to)); });
            if (offset == end && block + 1 < flows.size() && cil::falls_through(instruction.info().flow)) {
                flow.successors.push_back(arena, block + 1);
            }
        }
        for (uint16_t index : body_.clause_map.around(start)) {
            const metadata::ExceptionClause& clause = body_.clauses[index];
            if (!try_contains(clause, start)) continue;
            flow.handlers.push_back(arena, body_.block_at(clause.handler_offset));
            if (clause.kind == metadata::ClauseKind::filter) {
                flow.handlers.push_back(arena, body_.block_at(clause.filter_offset()));
            }
        }
    }
    return flows;
}

/// One backward dataflow pass. Returns whether anything changed.
bool Lifetimes::propagate(std::span<const Flow> flows) {
    bool changed = false;
    for (auto block = static_cast<uint32_t>(flows.size()); block-- > 0;) {
        for (size_t word = 0; word < words_; ++word) {
            uint64_t needed = 0;
            for (uint32_t next : flows[block].successors) needed |= live_at(next)[word] & ~flows[block].written[word];
            for (uint32_t handler : flows[block].handlers) needed |= live_at(handler)[word];
            changed |= (needed & ~live_at(block)[word]) != 0;
            live_at(block)[word] |= needed;
        }
    }
    return changed;
}

bool Lifetimes::is_read(uint32_t variable, uint32_t block) const {
    return live_.empty() || has_bit(live_at(block), variable);
}

Fate Lifetimes::fate(uint32_t variable, uint32_t il_offset) const {
    if (live_.empty()) return Fate::live;
    if (keeps_variables_) {
        const auto outermost = std::ranges::find_if(body_.blocks, [&](const IlBlock& block) {
            return block.loop_end > il_offset || block.offset == il_offset;
        });
        const bool is_settled = last_stores_[variable] <= outermost->offset && body_.variables[variable].addresses == 0;
        return is_settled ? Fate::held : Fate::live;
    }
    const bool is_pinned = variable >= body_.argument_count && body_.locals[variable - body_.argument_count].pinned;
    if (is_pinned || body_.variables[variable].addresses != 0) return Fate::live;
    return has_bit(live_at(body_.block_at(il_offset)), variable) ? Fate::live : Fate::dead;
}

}  // namespace kiln::importer
