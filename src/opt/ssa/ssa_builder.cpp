#include "opt/ssa/ssa_builder.hpp"

#include <algorithm>

namespace kiln::opt {

SsaBuilder::SsaBuilder(Context& context)
    : context_(context), function_(context.function), blocks_(scratch_.array<BlockState>(function_.blocks.size())) {
    variables_.reserve(scratch_, 32);
    events_.reserve(scratch_, 128);
}

SsaBuilder::Variable SsaBuilder::add_variable(Access access, Offset home) {
    variables_.push_back(scratch_, {home, access});
    return variables_.size() - 1;
}

Inst SsaBuilder::load_of(Variable variable) const {
    const VariableState& state = variables_[variable];
    return {.op = Op::load,
            .type = type_of(state.access),
            .aux = static_cast<uint8_t>(state.access),
            .operands = {state.home.base},
            .imm = state.home.bytes};
}

void SsaBuilder::add_event(Variable variable, BlockId block, Value value, bool is_write) {
    if (blocks_[block].event_count++ == 0) blocks_[block].first_event = events_.size();
    events_.push_back(scratch_, {variable, block, value, is_write, variables_[variable].last_event});
    variables_[variable].last_event = events_.size() - 1;
}

Value SsaBuilder::read(Variable variable, BlockId block) {
    uint32_t last = variables_[variable].last_event;
    if (last == none || events_[last].block != block)
        add_event(variable, block, function_.add(load_of(variable)), false);
    return events_[variables_[variable].last_event].value;
}

void SsaBuilder::write(Variable variable, BlockId block, Value value) {
    uint32_t last = variables_[variable].last_event;
    if (last != none && events_[last].block == block && events_[last].is_write)
        events_[last].value = value;
    else
        add_event(variable, block, value, true);
}

void SsaBuilder::finish() {
    for (Variable variable = 0; variable < variables_.size(); ++variable) {
        if (needs_no_phi(variable)) continue;
        find_live_blocks(variable);
        place_phis(variable);
    }
    list_edges_to_phis();
    rename();
    for (BlockId block : opened_) {
        std::span<Opening> openings = blocks_[block].openings.span();
        ArenaVector<Value>& insts = function_.blocks[block].insts;
        uint32_t count = insts.size();
        insts.resize(function_.arena, count + static_cast<uint32_t>(openings.size()));
        std::copy_backward(insts.begin(), insts.begin() + count, insts.end());
        for (size_t i = 0; i < openings.size(); ++i) insts[i] = openings[i].value;
    }
}

/// The common cases: the variable is never live into a block, or its only write dominates every read.
bool SsaBuilder::needs_no_phi(Variable variable) {
    uint32_t writes = 0, reads = 0;
    BlockId writer = no_block;
    for (uint32_t i = variables_[variable].last_event; i != none; i = events_[i].previous_of_variable) {
        ++(events_[i].is_write ? writes : reads);
        if (events_[i].is_write) writer = events_[i].block;
    }
    if (reads == 0 || writes == 0) return true;
    if (writes != 1) return false;
    const Dominators& dominators = context_.dominators();
    for (uint32_t i = variables_[variable].last_event; i != none; i = events_[i].previous_of_variable) {
        const Event& event = events_[i];
        if (!event.is_write && (event.block == writer || !dominators.dominates(writer, event.block))) return false;
    }
    return true;
}

/// Also lists the blocks that define the variable. The entry or a landing pad counts as one if the variable is live
/// into it.
void SsaBuilder::find_live_blocks(Variable variable) {
    auto mark_live = [&](BlockId block) {
        blocks_[block].live_in = variable;
        pending_.push_back(scratch_, block);
    };
    for (uint32_t i = variables_[variable].last_event; i != none; i = events_[i].previous_of_variable) {
        BlockId block = events_[i].block;
        if (!events_[i].is_write) {
            mark_live(block);
            continue;
        }
        blocks_[block].written = variable;
        definitions_.push_back(scratch_, block);
    }
    while (!pending_.empty()) {
        BlockId block = pending_.back();
        pending_.pop_back();
        const ArenaVector<BlockId>& predecessors = function_.blocks[block].predecessors;
        for (BlockId from : predecessors) {
            if (blocks_[from].live_in != variable && blocks_[from].written != variable) mark_live(from);
        }
        if (!predecessors.empty()) continue;
        definitions_.push_back(scratch_, block);
        if (block == entry_block || variables_[variable].home.base == no_value) continue;
        Inst load = load_of(variable);
        load.block = block;
        load.site = function_[function_.blocks[block].insts[0]].site;
        add_opening(block, variable, function_.add(load));
        variables_[variable].is_read_by_pad = true;
    }
}

void SsaBuilder::find_frontiers() {
    has_frontiers_ = true;
    const Dominators& dominators = context_.dominators();
    for (BlockId block : context_.blocks()) {
        if (function_.blocks[block].predecessors.size() < 2) continue;
        for (BlockId runner : function_.blocks[block].predecessors) {
            for (; runner != dominators.parent(block); runner = dominators.parent(runner)) {
                ArenaVector<BlockId>& frontier = blocks_[runner].frontier;
                if (!frontier.empty() && frontier.back() == block) break;
                frontier.push_back(scratch_, block);
            }
        }
    }
}

void SsaBuilder::place_phis(Variable variable) {
    if (!has_frontiers_) find_frontiers();
    while (!definitions_.empty()) {
        BlockId definition = definitions_.back();
        definitions_.pop_back();
        for (BlockId block : blocks_[definition].frontier) {
            BlockState& merge = blocks_[block];
            if (merge.live_in != variable || merge.merged == variable) continue;
            merge.merged = variable;
            uint32_t count = function_.blocks[block].predecessors.size();
            Value phi = function_.add({.op = Op::phi,
                                       .type = type_of(variables_[variable].access),
                                       .operands = {function_.lists.size(), count},
                                       .site = function_[function_.blocks[block].insts[0]].site,
                                       .block = block});
            function_.lists.resize(function_.arena, function_.lists.size() + count);
            add_opening(block, variable, phi);
            if (merge.written != variable) definitions_.push_back(scratch_, block);
        }
    }
}

Value SsaBuilder::current(Variable variable) {
    const VariableState& state = variables_[variable];
    return state.current != no_value ? state.current : zero_of(function_, type_of(state.access));
}

void SsaBuilder::rename() {
    struct Shadowed {
        BlockId block;
        Variable variable;
        Value value;
    };
    ArenaVector<Shadowed> shadowed;
    shadowed.reserve(scratch_, 64);
    const Dominators& dominators = context_.dominators();
    for (BlockId block : dominators.preorder()) {
        for (; !shadowed.empty() && !dominators.dominates(shadowed.back().block, block); shadowed.pop_back()) {
            variables_[shadowed.back().variable].current = shadowed.back().value;
        }
        auto define = [&](Variable variable, Value value) {
            shadowed.push_back(scratch_, {block, variable, variables_[variable].current});
            variables_[variable].current = value;
        };
        for (const Opening& opening : blocks_[block].openings) define(opening.variable, opening.value);
        for (const Event& event : events_.span().subspan(blocks_[block].first_event, blocks_[block].event_count)) {
            if (!event.is_write) replace(function_, event.value, current(event.variable));
        }
        for (const Event& event : events_.span().subspan(blocks_[block].first_event, blocks_[block].event_count)) {
            if (event.is_write) define(event.variable, resolve(function_, event.value));
        }
        fill_phis(block);
    }
}

void SsaBuilder::list_edges_to_phis() {
    for (BlockId to : opened_) {
        const ArenaVector<BlockId>& predecessors = function_.blocks[to].predecessors;
        for (uint32_t i = 0; i < predecessors.size(); ++i) {
            BlockState& from = blocks_[predecessors[i]];
            from.edge_to_phis = scratch_.make<EdgeToPhis>(to, i, from.edge_to_phis);
        }
    }
}

void SsaBuilder::fill_phis(BlockId from) {
    for (const EdgeToPhis* edge = blocks_[from].edge_to_phis; edge != nullptr; edge = edge->next) {
        for (const Opening& phi : blocks_[edge->to].openings)
            function_.operands(phi.value)[edge->index] = current(phi.variable);
    }
}

void SsaBuilder::add_opening(BlockId block, Variable variable, Value value) {
    if (blocks_[block].openings.empty()) opened_.push_back(scratch_, block);
    blocks_[block].openings.push_back(scratch_, {variable, value});
}

}  // namespace kiln::opt
