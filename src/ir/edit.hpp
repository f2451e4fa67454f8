#pragma once

#include "ir/builder.hpp"
#include "ir/graph.hpp"

// Changes to the control-flow graph that keep the phis in step. Parallel edges carry equal phi operands.

namespace kiln::ir {

/// The phis at the start of `block`.
inline std::span<Value> phis_of(const Function& function, BlockId block) {
    std::span<Value> insts = function.blocks[block].insts.span();
    size_t count = 0;
    while (count < insts.size() && function[insts[count]].op == Op::phi) ++count;
    return insts.first(count);
}

/// The index of `predecessor` among those of `block`, which is also the index of its operand in each phi.
uint32_t predecessor_index(const Function& function, BlockId block, BlockId predecessor);

/// Puts a new instruction at the end of `block`, or just before its terminator.
Value append_to(Function& function, BlockId block, Inst inst);
void place_before_terminator(Function& function, BlockId block, Value value);
void append_operand(Function& function, Value variadic_inst, Value operand);

/// Removes one incoming edge, moving the last into its place. The caller must update the other end of the edge.
void remove_predecessor(Function& function, BlockId block, uint32_t index);

/// The index of the successor that the branch or jump table of `block` takes when its operand is `selector`.
uint32_t chosen_successor(const Function& function, BlockId block, int64_t selector);

/// Ends `block` with a jump to its successor at `index`, and removes its other edges.
void keep_only_successor(Function& function, BlockId block, uint32_t index);

/// Puts a new block on the edge to `block` from its predecessor at `index`.
BlockId split_edge(Function& function, BlockId block, uint32_t index);

/// Empties the blocks that neither the entry nor a pad reaches.
void remove_unreachable_blocks(Function& function, const BlockOrder& order);

/// Marks a point after which an object is used as another class without a check that the IR shows, as after
/// `Unsafe.As`. No load from it may be hoisted above the mark, which is a `keep_alive` of the constant zero.
inline void mark_unchecked_cast(Builder& builder) {
    builder.function.has_unchecked_casts = true;
    builder.emit(Op::keep_alive, Type::none, builder.i64(0));
}

inline bool is_unchecked_cast(const Function& function, const Inst& inst) {
    return inst.op == Op::keep_alive && function.is_constant(inst.a());
}

}  // namespace kiln::ir
