#include "opt/ssa/duplicator.hpp"

#include <algorithm>

namespace kiln::opt {

BlockId Duplicator::copy_instructions(BlockId block) {
    has_copied_ = true;
    BlockId copy = function_.add_block();
    function_.blocks[copy].weight = function_.blocks[block].weight;
    function_.blocks[copy].insts.reserve(context_.arena, function_.blocks[block].insts.size());
    for (Value value : function_.blocks[block].insts) {
        Inst inst = function_[value];
        if (info(inst.op).arity == variadic) function_.set_operands(inst, function_.operands(value));
        Value twin = append_to(function_, copy, inst);
        if (inst.type == Type::none) continue;
        families_.resize(context_.arena, twin + 1);
        if (families_[value] == 0) {
            family_types_.push_back(context_.arena, inst.type);
            families_[value] = family_types_.size();
        }
        families_[twin] = families_[value];
    }
    return copy;
}

void Duplicator::add_edge_like(BlockId original, BlockId copy, BlockId to) {
    uint32_t index = predecessor_index(function_, to, original);
    function_.add_edge(copy, to);
    for (Value phi : phis_of(function_, to)) append_operand(function_, phi, function_.operands(phi)[index]);
}

void Duplicator::redirect(BlockId from, BlockId old_target, BlockId target) {
    ArenaVector<BlockId>& exits = function_.blocks[from].successors;
    *std::find(exits.begin(), exits.end(), old_target) = target;
}

BlockId Duplicator::copy_for_edge(BlockId from, BlockId block) {
    BlockId copy = copy_instructions(block);
    uint32_t index = predecessor_index(function_, block, from);
    for (Value phi : phis_of(function_, copy)) {
        function_[phi].operands[0] += index;
        function_[phi].operands[1] = 1;
        function_[phi].aux = 0;
    }
    for (BlockId to : function_.blocks[block].successors) add_edge_like(block, copy, to);
    remove_predecessor(function_, block, index);
    redirect(from, block, copy);
    function_.blocks[copy].predecessors.push_back(context_.arena, from);
    return copy;
}

BlockId Duplicator::copy(std::span<const BlockId> blocks, BlockId old_entry, BlockId entry) {
    copies_.resize(context_.arena, function_.blocks.size(), no_block);
    for (BlockId block : blocks) copies_[block] = copy_instructions(block);
    for (BlockId block : blocks) {
        BlockId twin = copies_[block];
        for (BlockId from : function_.blocks[block].predecessors) {
            function_.blocks[twin].predecessors.push_back(context_.arena, from == old_entry ? entry : copies_[from]);
        }
        for (BlockId to : function_.blocks[block].successors) {
            if (copies_[to] == no_block)
                add_edge_like(block, twin, to);
            else
                function_.blocks[twin].successors.push_back(context_.arena, copies_[to]);
        }
    }
    BlockId header = copies_[blocks[0]];
    for (BlockId block : blocks) copies_[block] = no_block;
    return header;
}

BlockId Duplicator::peel(const Loop& loop, BlockId entry, BlockId latch) {
    uint32_t from_entry = predecessor_index(function_, loop.header, entry);
    uint32_t from_latch = predecessor_index(function_, loop.header, latch);
    BlockId header = copy_loop(loop, entry, entry);
    BlockId last = function_.blocks[header].predecessors[from_latch];

    redirect(entry, loop.header, header);
    redirect(last, header, loop.header);
    remove_predecessor(function_, header, from_latch);
    function_.blocks[loop.header].predecessors[from_entry] = last;
    for (Value phi : phis_of(function_, loop.header))
        function_.operands(phi)[from_entry] = function_.operands(phi)[from_latch];
    return last;
}

void Duplicator::peel(std::span<const BlockId> blocks, BlockId entry) {
    BlockId first = copy(blocks, entry, entry);
    for (uint32_t i = function_.blocks[first].predecessors.size(); i-- != 0;) {
        if (function_.blocks[first].predecessors[i] == no_block) remove_predecessor(function_, first, i);
    }
    redirect(entry, blocks[0], first);
    remove_predecessor(function_, blocks[0], predecessor_index(function_, blocks[0], entry));
}

inline void Duplicator::read_operand(SsaBuilder& ssa, Value user, size_t index, BlockId block) {
    Value operand = function_.operands(user)[index];
    if (operand >= families_.size() || families_[operand] == 0) return;
    operand = ssa.read(families_[operand] - 1, block);  // which may move the instructions
    function_.operands(user)[index] = operand;
    if (readers_.empty() || readers_.back() != user) readers_.push_back(context_.arena, user);
}

void Duplicator::finish() {
    if (!has_copied_) return;
    context_.graph_changed();
    context_.needs_simplifying = true;
    families_.resize(context_.arena, function_.insts.size());
    SsaBuilder ssa(context_);
    for (Type type : family_types_) ssa.add_variable(access_of(type));
    for (BlockId block : context_.blocks()) {
        for (Value value : function_.blocks[block].insts) {
            size_t count = function_[value].op == Op::phi ? 0 : function_.operands(value).size();
            for (size_t i = 0; i < count; ++i) read_operand(ssa, value, i, block);
            if (families_[value] != 0) ssa.write(families_[value] - 1, block, value);
        }
        for (BlockId to : function_.blocks[block].successors) {
            std::span<Value> phis = phis_of(function_, to);
            const ArenaVector<BlockId>& predecessors = function_.blocks[to].predecessors;
            for (uint32_t i = 0; !phis.empty() && i < predecessors.size(); ++i) {
                if (predecessors[i] != block) continue;
                for (Value phi : phis) read_operand(ssa, phi, i, block);
            }
        }
    }
    ssa.finish();
    for (Value reader : readers_) resolve_operands(function_, reader);
}

}  // namespace kiln::opt
