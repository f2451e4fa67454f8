#pragma once

#include "opt/ssa/ssa_builder.hpp"

namespace kiln::opt {

/// Copies blocks. Until `finish`, a use of a copied value, wherever it is, means whichever of its copies ran last.
class Duplicator {
public:
    explicit Duplicator(Context& context) : context_(context), function_(context.function) {}

    /// Gives the edge from `from` a copy of `block` of its own, and returns that.
    BlockId copy_for_edge(BlockId from, BlockId block);

    /// Copies a loop that only `preheader` enters, to be entered from `entry`. Adds that edge to the predecessors of
    /// the new header, which it returns, and leaves the rest of it to the caller.
    BlockId copy_loop(const Loop& loop, BlockId preheader, BlockId entry) {
        return copy(loop.blocks, preheader, entry);
    }

    /// Puts one iteration of a loop with one latch on the edge from `entry`. Returns the block that now enters the
    /// loop.
    BlockId peel(const Loop& loop, BlockId entry, BlockId latch);

    /// Gives the edge from `entry` its own copy of `blocks`, of which only the first is entered from elsewhere.
    void peel(std::span<const BlockId> blocks, BlockId entry);

    /// Restores SSA form.
    void finish();

private:
    BlockId copy(std::span<const BlockId> blocks, BlockId old_entry, BlockId entry);
    BlockId copy_instructions(BlockId block);
    void redirect(BlockId from, BlockId old_target, BlockId target);
    void add_edge_like(BlockId original, BlockId copy, BlockId to);
    void read_operand(SsaBuilder& ssa, Value user, size_t index, BlockId block);

    Context& context_;
    Function& function_;
    ArenaVector<uint32_t> families_;  // by value, counted from one
    ArenaVector<Type> family_types_;
    ArenaVector<BlockId> copies_;  // by block, of the loop being copied
    ArenaVector<Value> readers_;   // of copied values
    bool has_copied_ = false;
};

}  // namespace kiln::opt
