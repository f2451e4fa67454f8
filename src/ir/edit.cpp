#include "ir/edit.hpp"

#include <algorithm>

namespace kiln::ir {

namespace {

uint32_t index_of(const ArenaVector<BlockId>& blocks, BlockId block) {
    return static_cast<uint32_t>(std::find(blocks.begin(), blocks.end(), block) - blocks.begin());
}

}  // namespace

uint32_t predecessor_index(const Function& function, BlockId block, BlockId predecessor) {
    return index_of(function.blocks[block].predecessors, predecessor);
}

Value append_to(Function& function, BlockId block, Inst inst) {
    inst.block = block;
    Value value = function.add(inst);
    function.blocks[block].insts.push_back(function.arena, value);
    return value;
}

void place_before_terminator(Function& function, BlockId block, Value value) {
    ArenaVector<Value>& insts = function.blocks[block].insts;
    function[value].block = block;
    insts.insert(function.arena, insts.size() - 1, value);
}

void append_operand(Function& function, Value variadic_inst, Value operand) {
    Inst& inst = function[variadic_inst];
    if (inst.operands[0] + inst.operands[1] != function.lists.size())
        function.set_operands(inst, function.operands(inst));
    function.lists.push_back(function.arena, operand);
    ++inst.operands[1];
}

void remove_predecessor(Function& function, BlockId block, uint32_t index) {
    ArenaVector<BlockId>& predecessors = function.blocks[block].predecessors;
    predecessors[index] = predecessors.back();
    predecessors.pop_back();
    for (Value phi : phis_of(function, block)) {
        std::span<Value> inputs = function.operands(phi);
        inputs[index] = inputs.back();
        --function[phi].operands[1];
    }
}

uint32_t chosen_successor(const Function& function, BlockId block, int64_t selector) {
    if (function.terminator(block).op == Op::branch) return selector != 0 ? 0 : 1;
    return std::min(static_cast<uint32_t>(selector), function.blocks[block].successors.size() - 1);
}

void keep_only_successor(Function& function, BlockId block, uint32_t index) {
    ArenaVector<BlockId>& successors = function.blocks[block].successors;
    for (uint32_t i = 0; i < successors.size(); ++i) {
        if (i != index) remove_predecessor(function, successors[i], predecessor_index(function, successors[i], block));
    }
    successors[0] = successors[index];
    successors.truncate(1);
    Inst& last = function.terminator(block);
    last = {.op = Op::jump, .site = last.site, .block = block};
}

BlockId split_edge(Function& function, BlockId block, uint32_t index) {
    BlockId from = function.blocks[block].predecessors[index];
    uint32_t exit = index_of(function.blocks[from].successors, block);
    BlockId middle = function.add_block();
    append_to(function, middle, {.op = Op::jump, .site = function.terminator(from).site});
    function.blocks[middle].weight = function.blocks[from].weight * edge_probability(function, from, exit);
    function.blocks[middle].predecessors.push_back(function.arena, from);
    function.blocks[middle].successors.push_back(function.arena, block);
    function.blocks[from].successors[exit] = middle;
    function.blocks[block].predecessors[index] = middle;
    return middle;
}

void remove_unreachable_blocks(Function& function, const BlockOrder& order) {
    bool removed = false;
    for (BlockId block = 0; block < function.blocks.size(); ++block) {
        Block& dead = function.blocks[block];
        if (order.is_reachable(block) || dead.insts.empty()) continue;
        for (Value value : dead.insts) function[value] = {};
        dead = {};
        removed = true;
    }
    if (!removed) return;
    for (BlockId block : order.blocks()) {
        const ArenaVector<BlockId>& predecessors = function.blocks[block].predecessors;
        for (uint32_t i = predecessors.size(); i-- != 0;) {
            if (!order.is_reachable(predecessors[i])) remove_predecessor(function, block, i);
        }
    }
}

}  // namespace kiln::ir
