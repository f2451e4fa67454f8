#pragma once

#include "opt/ssa/ssa_builder.hpp"

namespace kiln::opt {

/// Clones blocks and then repairs SSA form. Until `finish`, a cloned value and its clones act as one variable: a use of
/// any of them means the one that ran last.
class Duplicator {
public:
    explicit Duplicator(Context& context) : context_(context), function_(context.function) {}

    /// Tail duplication: redirects the edge from `from` to a new copy of `block`, which it returns.
    BlockId copy_for_edge(BlockId from, BlockId block);

    /// Copies a loop whose only entry is `preheader`, and returns the new header. That lists `entry` as a predecessor;
    /// the caller must add it to the successors of `entry`.
    BlockId copy_loop(const Loop& loop, BlockId preheader, BlockId entry) {
        return copy(loop.blocks, preheader, entry);
    }

    /// Peels one iteration off a loop with one latch, onto the edge from `entry`. Returns the block that now enters the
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
    ArenaVector<uint32_t> families_;  // by value: the variable that it shares with its clones, from 1; 0 if none
    ArenaVector<Type> family_types_;
    ArenaVector<BlockId> copies_;  // by block, of the loop being copied
    ArenaVector<Value> readers_;   // of copied values
    bool has_copied_ = false;
};

}  // namespace kiln::opt
