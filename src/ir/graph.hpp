#pragma once

#include "ir/function.hpp"

// Analyses of the control-flow graph. Each lives in the function's arena, and is stale once an edge changes.

namespace kiln::ir {

/// The blocks that the entry and the landing pads reach.
class BlockOrder {
public:
    explicit BlockOrder(const Function& function);

    /// Reverse postorder: only an edge that closes a cycle goes backward. The entry is first.
    std::span<const BlockId> blocks() const { return blocks_; }
    bool is_reachable(BlockId block) const { return nodes_[block].position != unvisited; }
    uint32_t position(BlockId block) const { return nodes_[block].position; }
    bool has_cycle() const { return has_cycle_; }
    /// Whether `block` is `ancestor`, or below it in the depth-first search tree.
    bool is_descendant(BlockId block, BlockId ancestor) const {
        return nodes_[block].first >= nodes_[ancestor].first && nodes_[block].first < nodes_[ancestor].end;
    }

private:
    static constexpr uint32_t unvisited = UINT32_MAX;
    struct Node {
        uint32_t position = unvisited;
        uint32_t first = unvisited;  // the range of its descendants, in the order of visiting
        uint32_t end = 0;
    };

    std::span<BlockId> blocks_;
    std::span<Node> nodes_;
    bool has_cycle_ = false;
};

/// The dominator tree. It is a forest, whose roots are the entry, each landing pad, and each block that two of those
/// reach by disjoint paths.
class Dominators {
public:
    Dominators(const Function& function, const BlockOrder& order);

    BlockId parent(BlockId block) const { return nodes_[block].parent; }
    /// A block dominates itself.
    bool dominates(BlockId above, BlockId below) const {
        return nodes_[below].first - nodes_[above].first < nodes_[above].size;
    }
    /// Each block before all that it dominates, which directly follow it; siblings are in reverse postorder.
    std::span<const BlockId> preorder() const { return preorder_; }

private:
    struct Node {
        BlockId parent = no_block;
        uint32_t first = UINT32_MAX;
        uint32_t size = 0;
    };

    void find_parents(const Function& function, const BlockOrder& order);

    std::span<Node> nodes_;
    std::span<BlockId> preorder_;
};

struct Loop {
    BlockId header = no_block;
    Loop* parent = nullptr;
    std::span<BlockId> blocks;  // the header first; includes the inner loops
    uint32_t depth = 1;
    /// False if the loop is irreducible: some path enters without passing the header, as from a handler inside the
    /// loop.
    bool is_natural = true;
    bool is_innermost = true;
};

class Loops {
public:
    Loops(const Function& function, const BlockOrder& order);

    /// Inner loops before the loops around them.
    std::span<Loop* const> all() const { return loops_.span(); }
    /// The innermost loop around `block`, or null.
    Loop* of(BlockId block) const { return block < innermost_.size() ? innermost_[block] : nullptr; }
    uint32_t depth(BlockId block) const { return of(block) ? of(block)->depth : 0; }
    bool is_header(BlockId block) const { return of(block) && of(block)->header == block; }
    /// False for a block that was added after the analysis.
    bool contains(const Loop& loop, BlockId block) const {
        return block < positions_.size() && positions_[block] - positions_[loop.header] < loop.blocks.size();
    }
    /// Reverse postorder, rearranged so that the blocks of each loop are together. Dominators still come first.
    std::span<const BlockId> blocks() const { return blocks_; }

private:
    void find(const Function& function, const BlockOrder& order);
    void arrange(Arena& arena, const BlockOrder& order);

    ArenaVector<Loop*> loops_;
    std::span<Loop*> innermost_;
    std::span<uint32_t> positions_;
    std::span<const BlockId> blocks_;
};

/// How likely `block` is to leave by its successor at `index`.
inline float edge_probability(const Function& function, BlockId block, uint32_t index) {
    const Inst& last = function.terminator(block);
    if (last.op == Op::branch) return static_cast<float>(index == 0 ? last.imm : certain - last.imm) / certain;
    if (last.op == Op::jump_table && last.imm != 0) return reinterpret_cast<const float*>(last.imm)[index];
    return 1.0F / static_cast<float>(function.blocks[block].successors.size());
}

/// Static branch prediction for each branch whose probability is still exactly one half; then sets every block's
/// weight, its estimated frequency.
void estimate_weights(Function& function, const Loops& loops);

}  // namespace kiln::ir
